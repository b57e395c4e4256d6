package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

// referenceServers installs the protocol's own servers with npm, and returns their folder.
func referenceServers(t *testing.T) string {
	if os.Getenv("HALTER_CONFORMANCE_DATA") == "" {
		t.Skip("HALTER_CONFORMANCE_DATA is not set")
	}
	dir := t.TempDir()
	output, err := exec.Command("npm", "install", "--prefix", dir, "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund",
		"@modelcontextprotocol/server-everything@2026.8.31", "@modelcontextprotocol/server-filesystem@2026.8.31").CombinedOutput()
	require.NoError(t, err, "%s", output)
	return dir
}

func TestReferenceMCPServersWorkInARun(t *testing.T) {
	servers := referenceServers(t)
	for _, sandboxed := range []bool{false, true} {
		t.Run(fmt.Sprint("sandbox=", sandboxed), func(t *testing.T) {
			if sandboxed && runtime.GOOS != "linux" {
				t.Skip("the sandbox needs Linux")
			}
			provider := fakeprovider.Start(fakeprovider.Config{Reply: fakeprovider.ByTurn(
				fakeprovider.Reply{Calls: []fakeprovider.Call{
					{Tool: "everything__echo", Arguments: `{"message": "héllo"}`},
					{Tool: "everything__get-sum", Arguments: `{"a": 40, "b": 2}`},
					{Tool: "everything__get-sum", Arguments: `{"a": "forty"}`},
					{Tool: "everything__get-tiny-image", Arguments: `{}`},
					{Tool: "files__read_text_file", Arguments: `{"path": "notes"}`},
					{Tool: "files__read_text_file", Arguments: `{"path": "missing"}`},
					{Tool: "files__write_file", Arguments: `{"path": "new", "content": "from the server"}`},
				}},
				fakeprovider.Text("done"),
			)})
			t.Cleanup(provider.Close)
			user, bin := halterbin.New(t), filepath.Join(servers, "node_modules", ".bin")
			user.UseProvider(provider.URL)
			user.Write("notes", "the user's notes")
			user.Configure(fmt.Sprintf("[mcp.everything]\ncommand = [%q]\nsandbox = %v\n[mcp.files]\ncommand = [%q, '.']\nsandbox = %[2]v\n",
				bin+"/mcp-server-everything", sandboxed, bin+"/mcp-server-filesystem"))

			var run struct{ Changes []struct{ Path string } }
			user.Run("run", "--json", "--read", servers, "--allow-tool", "everything__*", "--allow-tool", "files__*", "use the servers").Exited(0).Decode(&run)

			var results, images []string
			for _, message := range provider.Requests()[1].Messages {
				if images = append(images, message.Images...); message.Role == "tool" {
					results = append(results, message.Text)
				}
			}
			for i, want := range []string{"héllo", "42", "invalid_call", "image", "the user's notes", "ENOENT", "new"} {
				assert.Contains(t, results[i], want)
			}
			assert.Len(t, images, 1)
			assert.Equal(t, "from the server", user.Read("new"))
			assert.Equal(t, sandboxed, len(run.Changes) == 1, "only a sandboxed server writes through the stage")
		})
	}
}
