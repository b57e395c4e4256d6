package command

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/loop/hooks/capture"
)

// runOnHost runs a command that the user has let out of the jail. It sees the workspace, not the stage.
func runOnHost(ctx context.Context, command contracts.HookCommand, dir string, environ []string) (contracts.HookOutput, error) {
	var stdout, stderr capture.Buffer
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", command.Script)
	cmd.Dir = cmp.Or(dir, os.TempDir())
	cmd.Env = slices.Concat(environ, command.Env, []string{"PWD=" + cmd.Dir})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = bytes.NewReader(command.Stdin), &stdout, &stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 100 * time.Millisecond // for what it leaves in the background with its output open
	if err := cmd.Run(); cmd.ProcessState == nil || ctx.Err() != nil {
		return contracts.HookOutput{}, cmp.Or(err, ctx.Err())
	}
	return contracts.HookOutput{Stdout: stdout.String(), Stderr: stderr.String(), ExitCode: cmd.ProcessState.ExitCode()}, nil
}
