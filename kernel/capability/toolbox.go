package capability

import (
	"context"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/halter-run/halter/kernel/builtin"
	"github.com/halter-run/halter/kernel/egress"
	"github.com/halter-run/halter/kernel/event"
	"github.com/halter-run/halter/kernel/grant"
	"github.com/halter-run/halter/kernel/mcp"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/kernel/secret"
	"github.com/halter-run/halter/kernel/tool"
	"github.com/halter-run/halter/kernel/turn"
)

// WorkspaceTools names the built-in tools that need a workspace.
func WorkspaceTools() []string {
	return []string{"shell", "read_file", "write_file", "edit_file", "search"}
}

// Toolbox is every tool that this process can offer.
type Toolbox struct {
	// Functions are the host program's own tools.
	Functions []tool.Tool
	Servers   []mcp.Server
	// Environ and CacheDir are for the servers.
	Environ  []string
	CacheDir string

	schemas schemas
}

// Selects reports whether a run with these patterns may call the named tool.
func Selects(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name)
		return matched || pattern == name
	})
}

// Ready says why a run's tools cannot be offered here. Others names those that the caller adds.
func (b *Toolbox) Ready(spec event.Spec, others ...string) error {
	for _, name := range spec.Tools {
		server, _, _ := strings.Cut(name, "__")
		_, malformed := path.Match(name, "")
		switch {
		case malformed != nil:
			return fmt.Errorf("%q is not a tool's name or a pattern of names", name)
		case slices.Contains(WorkspaceTools(), name):
			if spec.Workspace == nil {
				return fmt.Errorf("the tool %s needs a workspace", name)
			}
		case strings.ContainsAny(name, "*?["), name == "fetch", slices.Contains(others, name),
			slices.ContainsFunc(b.Functions, func(t tool.Tool) bool { return t.Name == name }),
			slices.ContainsFunc(b.Servers, func(s mcp.Server) bool { return s.Name == server }):
		default:
			return fmt.Errorf("the run needs the tool %q, which this program does not have", name)
		}
	}
	return nil
}

// Kit is the tools of a root run, which its descendants share.
type Kit struct {
	// Builtin, Functions and Remote (the servers' tools) are those that the run may call.
	Builtin, Functions, Remote []tool.Tool
	// Troubles tell of the servers whose tools could not be listed.
	Troubles []error

	clients []*mcp.Client
}

// Open gathers a root run's tools. It starts a server only if its tools are not known yet.
func (b *Toolbox) Open(root *turn.Run) *Kit {
	tree, kit := root.Tree(), &Kit{Functions: slices.Clone(b.Functions)}
	if box := tree.Sandbox; box != nil {
		denied := func(name, rel string) bool {
			return tree.Authority.Decide(grant.Request{Tool: name, Target: tool.Target{Path: rel}}).Action == grant.Deny
		}
		kit.Builtin = append([]tool.Tool{builtin.Shell(box)}, builtin.Files(box, builtin.Options{Denied: denied})...)
	}
	if Selects(root.Spec.Tools, "fetch") {
		kit.Builtin = append(kit.Builtin, egress.Fetch(tree.Egress("fetch")))
	}
	for _, server := range b.Servers {
		mayUse := slices.ContainsFunc(root.Spec.Tools, func(pattern string) bool {
			prefix, _, _ := strings.Cut(pattern, "__")
			return Selects([]string{prefix}, server.Name)
		})
		if mayUse {
			kit.clients = append(kit.clients, b.Client(server, tree.Sandbox, tree.Secrets))
		}
	}
	kit.listRemote(root.Context())
	return kit.Narrow(root.Spec.Tools)
}

func (k *Kit) listRemote(ctx context.Context) {
	lists, troubles := make([][]tool.Tool, len(k.clients)), make([]error, len(k.clients))
	var listing sync.WaitGroup
	for i, client := range k.clients {
		listing.Go(func() { lists[i], troubles[i] = client.Tools(ctx) })
	}
	listing.Wait()
	k.Remote, k.Troubles = slices.Concat(lists...), slices.DeleteFunc(troubles, func(err error) bool { return err == nil })
}

// Narrow returns the part of the kit that the patterns select.
func (k *Kit) Narrow(patterns []string) *Kit {
	selected := func(tools []tool.Tool) []tool.Tool {
		return slices.DeleteFunc(slices.Clone(tools), func(t tool.Tool) bool { return !Selects(patterns, t.Name) })
	}
	narrow := *k
	narrow.Builtin, narrow.Functions, narrow.Remote = selected(k.Builtin), selected(k.Functions), selected(k.Remote)
	return &narrow
}

// Close stops the servers.
func (k *Kit) Close() {
	for _, client := range k.clients {
		client.Close()
	}
}

// Client returns a client of a server, for a run in box, which may be nil.
func (b *Toolbox) Client(server mcp.Server, box *sandbox.Sandbox, secrets []secret.Secret) *mcp.Client {
	options := mcp.Options{Environ: b.Environ, Secrets: secrets, CacheDir: b.CacheDir}
	if box != nil {
		options.Dir = box.Dir()
		options.StartSandboxed = func(ctx context.Context, argv, env []string) (io.WriteCloser, io.ReadCloser, func(), error) {
			process, err := box.Start(ctx, sandbox.Command{Argv: argv, Env: env})
			if err != nil {
				return nil, nil, nil, err
			}
			return process.Stdin, process.Stdout, func() { _ = process.Close() }, nil
		}
	}
	return mcp.NewClient(server, options)
}
