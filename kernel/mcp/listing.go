package mcp

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

const maxTools = 10_000

// listing is a tool as its server describes it, and as the cache keeps it.
type listing struct {
	contracts.ToolSpec
	ReadOnly   bool `json:"read_only,omitempty"`
	Idempotent bool `json:"idempotent,omitempty"`
}

func (l listing) effect(trustHints bool) tool.Effect {
	switch {
	case trustHints && l.ReadOnly:
		return tool.ReadOnly
	case trustHints && l.Idempotent:
		return tool.Idempotent
	}
	return tool.Mutating
}

// list reads every page of the server's tools, and sorts them so that prompts stay the same.
func list(ctx context.Context, peer *sdk.ClientSession) ([]listing, error) {
	var listed []listing
	for t, err := range peer.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		if len(listed) == maxTools {
			return nil, fmt.Errorf("it lists more than %d tools", maxTools)
		}
		l := listing{ToolSpec: contracts.ToolSpec{Name: t.Name, Description: t.Description, Schema: []byte(`{"type":"object"}`)}}
		if t.InputSchema != nil {
			if l.Schema, err = json.Marshal(t.InputSchema); err != nil {
				return nil, err
			}
		}
		if hints := t.Annotations; hints != nil {
			l.ReadOnly, l.Idempotent = hints.ReadOnlyHint, hints.IdempotentHint
		}
		listed = append(listed, l)
	}
	slices.SortStableFunc(listed, func(a, b listing) int { return strings.Compare(a.Name, b.Name) })
	return slices.CompactFunc(listed, func(a, b listing) bool { return a.Name == b.Name }), nil
}

// cacheFile is named after all that may decide which tools there are. That
// includes a command's folder: "python server.py" is another program elsewhere.
func (c *Client) cacheFile() string {
	key := fmt.Appendf(nil, "%q %q %q %q %t", c.server.Command, c.server.URL, c.server.Env, c.server.Headers, c.server.Sandbox)
	if c.server.URL == "" {
		key = fmt.Appendf(key, " %q", c.options.Dir)
	}
	for _, s := range c.options.Secrets {
		key = fmt.Appendf(key, " %q", s.Name)
	}
	return filepath.Join(c.options.CacheDir, fmt.Sprintf("mcp-%x.json", sha256.Sum256(key)))
}

func (c *Client) readCache() bool {
	if c.options.CacheDir == "" {
		return false
	}
	var listed []listing
	data, err := os.ReadFile(c.cacheFile())
	// An empty list is not believed: no call would ever refresh it.
	if err != nil || json.Unmarshal(data, &listed) != nil || len(listed) == 0 {
		return false
	}
	c.listed.CompareAndSwap(nil, &listed)
	return true
}

func (c *Client) remember(listed []listing) {
	c.listed.Store(&listed)
	if c.options.CacheDir != "" {
		_ = c.writeCache(listed) // without the cache, the next run merely starts the server
	}
}

func (c *Client) writeCache(listed []listing) error {
	if err := os.MkdirAll(c.options.CacheDir, 0o700); err != nil {
		return err
	}
	draft, err := os.CreateTemp(c.options.CacheDir, ".mcp-*")
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := errors.Join(json.NewEncoder(draft).Encode(listed), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), c.cacheFile())
}
