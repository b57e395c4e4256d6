package builtin_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/builtin"
	"github.com/halter-run/halter/kernel/tool"
)

// folder is a workspace that hides files named .env and denies those under denied/.
type folder string

type arguments map[string]any

func newFolder(t *testing.T, files map[string]string) folder {
	f := folder(t.TempDir())
	for name, content := range files {
		f.put(t, name, content)
	}
	return f
}

func (f folder) Dir() string            { return string(f) }
func (f folder) Hidden(rel string) bool { return path.Base(rel) == ".env" }
func (f folder) path(rel string) string { return path.Join(string(f), rel) }

func (f folder) WithFiles(_ context.Context, use func(*os.Root) error) error {
	root, err := os.OpenRoot(string(f))
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root)
}

func (f folder) put(t require.TestingT, name, content string) {
	require.NoError(t, os.MkdirAll(path.Dir(f.path(name)), 0o755))
	require.NoError(t, os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f folder) get(t require.TestingT, name string) string {
	content, err := os.ReadFile(f.path(name))
	require.NoError(t, err)
	return string(content)
}

func (f folder) tools() []tool.Tool {
	return builtin.Files(f, builtin.Options{Denied: func(_, rel string) bool { return strings.HasPrefix(rel, "denied/") }})
}

func (f folder) call(name string, args arguments) (tool.Result, error) {
	encoded, err := json.Marshal(args)
	if err != nil {
		return tool.Result{}, err
	}
	tools := f.tools()
	i := slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })
	return tools[i].Run(context.Background(), tool.Call{Arguments: encoded})
}

func (f folder) text(t require.TestingT, name string, args arguments) string {
	result, err := f.call(name, args)
	require.NoError(t, err)
	require.Less(t, len(result.Text), 30_000)
	return result.Text
}

func (f folder) fails(t *testing.T, name string, args arguments, message string) {
	t.Helper()
	_, err := f.call(name, args)
	require.ErrorContains(t, err, message, "%s %v", name, args)
}

// onPath has arguments for any of the tools.
func onPath(name string) arguments {
	return arguments{"path": name, "content": "new", "old": "secret", "new": "new", "pattern": "secret"}
}

func TestTargetsAreCleanRelativePaths(t *testing.T) {
	f := newFolder(t, nil)
	for _, each := range f.tools() {
		for name, want := range map[string]string{"a/../b//c": "b/c", f.path("a/b"): "a/b", f.Dir(): ".", "": "."} {
			require.Equal(t, tool.Target{Path: want}, each.Target(fmt.Appendf(nil, `{"path":%q}`, name)))
		}
	}
}

func TestNoToolReachesOutsideOrPastADenial(t *testing.T) {
	outside := newFolder(t, map[string]string{"a": "secret"})
	f := newFolder(t, map[string]string{"denied/a": "secret"})
	for link, target := range map[string]string{"out": outside.Dir(), "up": "../" + path.Base(outside.Dir()), "alias": "denied", "absolute": f.path("denied/a"), "loop": "loop"} {
		require.NoError(t, os.Symlink(target, f.path(link)))
	}
	for _, each := range f.tools() {
		for _, name := range []string{"../a", outside.path("a"), "out/a", "up/a", "alias/a", "absolute"} {
			_, err := f.call(each.Name, onPath(name))
			var refusal *contracts.Failure
			require.ErrorAs(t, err, &refusal, "%s %s", each.Name, name)
			require.Equal(t, contracts.CapabilityDenied, refusal.Kind)
		}
		f.fails(t, each.Name, onPath("loop"), "symbolic links")
	}
	require.Equal(t, "No matches.", f.text(t, "search", onPath(".")))
	require.Equal(t, "secret", outside.get(t, "a"))
	require.Equal(t, "secret", f.get(t, "denied/a"))
}

func TestHiddenPathsDoNotExist(t *testing.T) {
	f := newFolder(t, map[string]string{"d/.env": "secret", "d/a": ""})
	require.NoError(t, os.Symlink("d/.env", f.path("link")))
	for _, name := range []string{"d/.env", "link"} {
		for _, toolName := range []string{"read_file", "edit_file", "search"} {
			f.fails(t, toolName, onPath(name), name+" does not exist")
		}
		f.fails(t, "write_file", onPath(name), "hidden path")
	}
	require.Equal(t, "a\n", f.text(t, "read_file", onPath("d")))
	require.Equal(t, "No matches.", f.text(t, "search", onPath("")))
	require.Equal(t, "secret", f.get(t, "d/.env"))
}

func TestNoToolWaitsOnAPipe(t *testing.T) {
	f := newFolder(t, nil)
	require.NoError(t, syscall.Mkfifo(f.path(".gitignore"), 0o644))
	for _, each := range f.tools() {
		f.fails(t, each.Name, onPath(".gitignore"), "is a pipe")
	}
	require.Equal(t, "No matches.", f.text(t, "search", onPath(".")))
}

func TestReadFile(t *testing.T) {
	const png = "\x89PNG\r\n\x1a\n\x00\x00"
	f := newFolder(t, map[string]string{
		"a": "\ufeffone\ntwo\nthr\xe9e", "empty": "", "d/sub/x": "", "d/y": "", "binary": "a\x00", "image": png,
		"large image": png + strings.Repeat("x", 4<<20), "long": "short\n" + strings.Repeat("é", 100_000) + "\nlast\n",
	})
	read := func(name string, offset, limit int) string {
		return f.text(t, "read_file", arguments{"path": name, "offset": offset, "limit": limit})
	}
	require.Equal(t, "one\ntwo\nthr\ufffde", read(f.path("a"), 0, 0))
	require.Equal(t, "two\n[lines 2-2; go on with offset=3]", read("a", 2, 1))
	require.Equal(t, "two\nthr\ufffde", read("a", 2, 2))
	require.Equal(t, "[empty]", read("empty", 0, 0))
	require.Equal(t, "sub/\ny\n", read("d", 0, 0))
	require.Equal(t, "short\n[lines 1-1; go on with offset=2]", read("long", 0, 0))
	require.Regexp(t, `^é+\n\[line 2 is too long.*offset=3\]$`, read("long", 2, 0))
	require.Equal(t, "last\n", read("long", 3, 0))
	f.fails(t, "read_file", arguments{"path": "a", "offset": 4}, "a has 3 lines")
	f.fails(t, "read_file", arguments{"path": "a", "offset": -1}, "negative")
	f.fails(t, "read_file", onPath("binary"), "binary file")
	f.fails(t, "read_file", onPath("large image"), "smaller copy")

	result, err := f.call("read_file", onPath("image"))
	require.NoError(t, err)
	require.Equal(t, []contracts.Block{{Kind: contracts.BlockImage, MediaType: "image/png", Text: base64.StdEncoding.EncodeToString([]byte(png))}}, result.Images)
}

func TestPagesAddUpToTheFile(t *testing.T) {
	var want, got strings.Builder
	for i := range 3000 {
		fmt.Fprintln(&want, i, strings.Repeat("é", i%97))
	}
	f := newFolder(t, map[string]string{"a": want.String()})
	footer := regexp.MustCompile(`\[lines .*offset=(\d+)\]$`)
	for offset := 1; offset > 0; {
		page := f.text(t, "read_file", arguments{"path": "a", "offset": offset})
		got.WriteString(footer.ReplaceAllString(page, ""))
		offset = 0
		if next := footer.FindStringSubmatch(page); next != nil {
			offset, _ = strconv.Atoi(next[1])
		}
	}
	require.Equal(t, want.String(), got.String())
}

func TestWriteFile(t *testing.T) {
	f := newFolder(t, map[string]string{"script": "a longer text"})
	require.NoError(t, os.Chmod(f.path("script"), 0o751))
	require.NoError(t, os.Symlink("script", f.path("link")))
	require.Equal(t, "Wrote 3 bytes to script.", f.text(t, "write_file", onPath("link")))
	require.Equal(t, "new", f.get(t, "script"))
	info, err := os.Stat(f.path("script"))
	require.NoError(t, err)
	require.EqualValues(t, 0o751, info.Mode())

	f.text(t, "write_file", onPath("a/b/c"))
	require.Equal(t, "new", f.get(t, "a/b/c"))
	f.fails(t, "write_file", onPath("a"), "a: is a directory")
	f.fails(t, "write_file", onPath("script/x"), "script/x: not a directory")
	f.fails(t, "write_file", onPath("x/"), "file's name")
}
