package acp

import (
	"context"
	"path/filepath"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

const pageSize = 50

// ListSessions lists the threads that have a folder, by their latest run. The cursor is the id of a run.
func (a *agent) ListSessions(_ context.Context, p sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	page := sdk.ListSessionsResponse{Sessions: []sdk.SessionInfo{}}
	host, err := a.Open("", nil)
	if err != nil {
		return page, wireError(err)
	}
	defer host.Close()
	options, dir := halter.ListOptions{Scope: new("")}, ""
	if p.Cursor != nil {
		options.Before = *p.Cursor
	}
	if p.Cwd != nil {
		if dir, err = filepath.EvalSymlinks(*p.Cwd); err != nil {
			return page, invalidf("cwd: %v", err)
		}
	}
	seen := map[string]bool{} // runs come newest first, so only the first of a thread can be its latest
	for run, err := range host.Current().Runs(options) {
		if err != nil {
			return page, wireError(err)
		}
		if run.Dir == "" || dir != "" && run.Dir != dir || seen[run.Thread] {
			continue
		}
		seen[run.Thread] = true
		thread, err := host.Current().Thread(run.Thread)
		if err != nil {
			return page, wireError(err)
		}
		if len(thread) == 0 || thread[len(thread)-1].ID != run.ID {
			continue
		}
		page.Sessions = append(page.Sessions, sdk.SessionInfo{
			SessionId: sdk.SessionId(run.Thread), Cwd: run.Dir, Title: &thread[0].Title, UpdatedAt: new(run.CreatedAt.Format(time.RFC3339)),
		})
		if len(page.Sessions) == pageSize {
			page.NextCursor = &run.ID
			break
		}
	}
	return page, nil
}
