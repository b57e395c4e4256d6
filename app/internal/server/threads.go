package server

import (
	"context"
	"fmt"

	halter "github.com/halter-run/halter/app"
)

func (s *Server) threadRoutes() {
	handle(s, s.operation("list-thread-runs", "GET /v1/threads/{id}/runs", "List a thread's runs, oldest first"), s.thread)
	handle(s, s.operation("list-messages", "GET /v1/threads/{id}/messages", "List all that was said in a thread"), s.messages)
	handleWhole(s, s.operation("delete-thread", "DELETE /v1/threads/{id}", "Delete a thread with its runs, its stage and its undo data"), s.deleteThread)
}

// ThreadPath names a thread.
type ThreadPath struct {
	ID string `path:"id" doc:"A thread's id"`
}

// thread finds a thread only if all of its runs lie under the roots.
func (s *Server) thread(_ context.Context, in *ThreadPath) ([]halter.Run, error) {
	runs, err := s.rt.Thread(in.ID)
	if err == nil && (len(runs) == 0 || !s.showsAll(runs)) {
		return nil, fmt.Errorf("thread %q %w", in.ID, halter.ErrNotFound)
	}
	return runs, err
}

// Messages is a page of a thread.
type Messages struct {
	Messages []*halter.Message `json:"messages"`
	Total    int               `json:"total"`
}

func (s *Server) messages(ctx context.Context, in *struct {
	ThreadPath
	Page
}) (Messages, error) {
	if _, err := s.thread(ctx, &in.ThreadPath); err != nil {
		return Messages{}, err
	}
	all, err := s.rt.Messages(in.ID)
	return Messages{pageOf(all, in.Page), len(all)}, err
}

func (s *Server) deleteThread(ctx context.Context, in *ThreadPath) (*struct{}, error) {
	if _, err := s.thread(ctx, in); err != nil {
		return nil, err
	}
	return nil, s.rt.DeleteThread(in.ID)
}
