package stage

import (
	"os"
	"os/exec"
	"syscall"
	"testing"
)

func inUserNamespace(cmd *exec.Cmd) *exec.Cmd {
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
	}
	return cmd
}

func mountAndRun(options, dir, script string) error {
	if err := syscall.Mount("overlay", dir, "overlay", 0, options); err != nil {
		return err
	}
	cmd := shell(dir, script)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// requireOverlay probes with folders of its own, so that a fault of the stage is never skipped.
func requireOverlay(t *testing.T) {
	work := t.TempDir()
	t.Cleanup(func() { _ = RemoveAll(work) }) // TempDir reports what is left
	options := "userxattr,volatile,lowerdir=" + t.TempDir() + ",upperdir=" + t.TempDir() + ",workdir=" + work
	if out, err := inUserNamespace(child("mount", options, t.TempDir(), "true")).CombinedOutput(); err != nil {
		t.Skipf("this host cannot mount an overlay in a user namespace: %v %s", err, out)
	}
}
