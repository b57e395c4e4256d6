package halterbin

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
)

// ordinaryID is the user and group that a test started by root can act as.
const ordinaryID = 54321

// User is someone with an empty project, who has never run halter.
type User struct {
	// Home is the home folder. It holds HalterHome and Workspace.
	Home, HalterHome string
	// Workspace is where commands start.
	Workspace string
	// Env is the whole environment of commands. Of two entries with one name, the later wins.
	Env []string
	// Adjust, if set, changes each halter command before it starts.
	Adjust func(*exec.Cmd)

	t          testing.TB
	credential *syscall.Credential
}

// New returns a user with the identity of the test process. Its folders go when the test ends.
func New(t testing.TB) *User { return newUser(t, nil) }

// NewOrdinary is like New, but the user is never root.
func NewOrdinary(t testing.TB) *User {
	if os.Geteuid() != 0 {
		return New(t)
	}
	return newUser(t, &syscall.Credential{Uid: ordinaryID, Gid: ordinaryID})
}

func newUser(t testing.TB, credential *syscall.Credential) *User {
	t.Helper()
	root, err := openTempDir()
	home := filepath.Join(root, "home")
	u := &User{Home: home, HalterHome: filepath.Join(home, ".halter"), Workspace: filepath.Join(home, "project"), t: t, credential: credential}
	u.must(err)
	t.Cleanup(func() { u.must(removeAll(root)) })
	u.Env = []string{"HOME=" + home, "HALTER_HOME=" + u.HalterHome, "PATH=" + os.Getenv("PATH")}
	u.mkdir(u.Workspace)
	u.must(os.Chmod(home, 0o700))
	return u
}

// removeAll first opens the folders that an overlay leaves shut.
func removeAll(root string) error {
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // RemoveAll reports what matters
		}
		return nil
	})
	return os.RemoveAll(root)
}

func (u *User) must(err error) {
	u.t.Helper()
	if err != nil {
		u.t.Fatal(err)
	}
}

// Setenv sets a variable for later commands.
func (u *User) Setenv(name, value string) { u.Env = append(u.Env, name+"="+value) }

// UseProvider makes the Chat Completions server at baseURL the default model, named openai/fake.
func (u *User) UseProvider(baseURL string) {
	u.Setenv("OPENAI_BASE_URL", baseURL)
	u.Setenv("HALTER_MODEL", "openai/fake")
}

// Configure writes the user's config.toml.
func (u *User) Configure(toml string) { u.Write(filepath.Join(u.HalterHome, "config.toml"), toml) }

func (u *User) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(u.Workspace, name)
}

// Write makes a file of the user's, and returns its path. A relative name starts at the workspace.
func (u *User) Write(name, content string) string {
	u.t.Helper()
	path := u.path(name)
	u.mkdir(filepath.Dir(path))
	u.must(os.WriteFile(path, []byte(content), 0o644))
	u.own(path)
	return path
}

func (u *User) mkdir(dir string) {
	if _, err := os.Stat(dir); err != nil {
		u.mkdir(filepath.Dir(dir))
		u.must(os.Mkdir(dir, 0o755))
		u.own(dir)
	}
}

func (u *User) own(path string) {
	if u.credential != nil {
		u.must(os.Chown(path, ordinaryID, ordinaryID))
	}
}

// Read returns a file's content. A relative name starts at the workspace.
func (u *User) Read(name string) string {
	u.t.Helper()
	content, err := os.ReadFile(u.path(name))
	u.must(err)
	return string(content)
}

// Snapshot returns the mode and the content or target of every path in the workspace.
func (u *User) Snapshot() map[string]string {
	u.t.Helper()
	paths, files := map[string]string{}, os.DirFS(u.Workspace)
	u.must(fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		info, err := fs.Lstat(files, name)
		var content string
		switch {
		case err != nil:
			return err
		case info.Mode().IsRegular():
			content = u.Read(name)
		case info.Mode().Type() == fs.ModeSymlink:
			content, err = fs.ReadLink(files, name)
		}
		paths[name] = fmt.Sprint(info.Mode(), " ", content)
		return err
	}))
	return paths
}

// Shell runs a bash script as the user, outside any sandbox, and returns its output. It must succeed.
func (u *User) Shell(script string) string {
	u.t.Helper()
	output, err := u.Command("bash", "-ec", script).CombinedOutput()
	if err != nil {
		u.t.Fatalf("%s: %v\n%s", script, err, output)
	}
	return string(output)
}

// Command prepares any program to run as the user, in the workspace and without a terminal.
func (u *User) Command(program string, args ...string) *exec.Cmd {
	command := exec.Command(program, args...)
	command.Dir, command.Env = u.Workspace, u.Env
	command.SysProcAttr = &syscall.SysProcAttr{Credential: u.credential, Setsid: true}
	return command
}
