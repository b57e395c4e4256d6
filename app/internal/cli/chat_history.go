package cli

import (
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// inputHistory is the messages typed in earlier chats. It lies in the state folder, which no run can see.
type inputHistory struct{ host *host }

const (
	historyEntries = 500
	// maxHistoryEntry keeps large pastes out.
	maxHistoryEntry = 8 << 10
)

func (h *inputHistory) path() string { return filepath.Join(h.host.folders.State, "chat-history.json") }

// read returns the messages, oldest first. A missing or damaged file has none.
func (h *inputHistory) read() (entries []string) {
	data, _ := os.ReadFile(h.path())
	_ = json.Unmarshal(data, &entries)
	return entries
}

// add reads the file afresh, since other chats add to it too, and redacts all of it, since secrets become known later.
func (h *inputHistory) add(message string) error {
	if strings.TrimSpace(message) == "" || len(message) > maxHistoryEntry {
		return nil
	}
	const between = "\x00" // which no secret holds
	all, err := h.host.Redact(strings.Join(append(h.read(), strings.ReplaceAll(message, between, "")), between))
	if err != nil {
		return err
	}
	entries := slices.Compact(strings.Split(all, between))
	draft, err := os.CreateTemp(filepath.Dir(h.path()), "chat-history-") // readable by its owner only
	if err != nil {
		return err
	}
	defer os.Remove(draft.Name())
	if err := cmp.Or(json.NewEncoder(draft).Encode(entries[max(len(entries)-historyEntries, 0):]), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), h.path())
}
