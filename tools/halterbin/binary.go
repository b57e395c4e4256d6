// Package halterbin lets tests run the halter command as a user would. It builds
// the binary once per test process, and gives each test a home folder, a
// HALTER_HOME and a workspace of its own.
//
// A package that uses it calls [Main] from its TestMain.
package halterbin

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
)

// binaryDir is set by Main.
var binaryDir string

// Main runs the tests, and then removes the binary.
func Main(m *testing.M) {
	var err error
	if binaryDir, err = openTempDir(); err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaryDir)
	m.Run()
}

// Path returns the binary: the one that HALTER_TEST_BINARY names, or else one built from this tree.
func Path(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("HALTER_TEST_BINARY"); path != "" {
		return path
	}
	if binaryDir == "" {
		t.Fatal("call halterbin.Main from TestMain")
	}
	path, err := build()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var build = sync.OnceValues(func() (string, error) {
	path := filepath.Join(binaryDir, "halter")
	output, err := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, "github.com/halter-run/halter/app/cmd/halter").CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("building halter: %w\n%s", err, output)
	}
	return path, noteSources()
})

// noteSources lists the product's folders, so that go test does not serve a cached result after
// one has changed. It heeds only paths that start in the test's own module, hence the uncleaned one.
func noteSources() error {
	app, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/halter-run/halter/app").Output()
	here, errHere := os.Getwd()
	root, errRoot := filepath.Rel(here, filepath.Dir(string(app)))
	for _, dir := range []string{"app", "contracts", "kernel", "loop"} {
		err = errors.Join(err, fs.WalkDir(os.DirFS(here+"/"+root), dir, func(string, fs.DirEntry, error) error { return nil }))
	}
	return errors.Join(err, errHere, errRoot)
}

// openTempDir makes a folder that other users can enter, and returns its real path.
func openTempDir() (string, error) {
	dir, err := os.MkdirTemp("", "halter-test-")
	if err == nil {
		err = os.Chmod(dir, 0o755)
	}
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}
