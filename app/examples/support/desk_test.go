package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
)

// service is started afresh for every request, on the same home.
type service struct {
	t       *testing.T
	home    string
	refunds strings.Builder
}

func (s *service) post(path string, status int) (run halter.Run) {
	desk, err := openDesk(halter.Options{Home: s.home, Model: "script/replies.jsonl"}, shop{&s.refunds})
	require.NoError(s.t, err)
	defer desk.Close()
	response := httptest.NewRecorder()
	desk.routes().ServeHTTP(response, httptest.NewRequest(http.MethodPost, path, nil))
	require.Equal(s.t, status, response.Code, response.Body)
	if status == http.StatusOK {
		require.NoError(s.t, json.Unmarshal(response.Body.Bytes(), &run))
	}
	return run
}

func TestARefundApprovedAfterARestartIsMadeOnce(t *testing.T) {
	s := &service{t: t, home: t.TempDir()}
	run := s.post("/customers/acme/messages?text=Order+1042+arrived+broken.", http.StatusOK)
	require.Equal(t, halter.Waiting, run.Status)
	assert.Empty(t, s.refunds.String())
	s.post("/customers/acme/messages?text=Well?", http.StatusConflict)

	for range 2 { // someone clicks twice
		assert.Contains(t, s.post("/approvals/"+run.Gates[0].ID, http.StatusOK).Answer, "on its way back")
	}
	assert.Equal(t, 1, strings.Count(s.refunds.String(), "refunded 2500 cents for order 1042"))
}

func TestAnotherCustomersOrderIsNotRefunded(t *testing.T) {
	s := &service{t: t, home: t.TempDir()}
	run := s.post("/customers/rival/messages?text=Refund+1042.", http.StatusOK)
	s.post("/approvals/"+run.Gates[0].ID, http.StatusOK)
	assert.Empty(t, s.refunds.String())
}

func TestABadRequestGetsItsStatus(t *testing.T) {
	s := &service{t: t, home: t.TempDir()}
	s.post("/customers/acme/messages", http.StatusBadRequest)
	s.post("/approvals/nonesuch", http.StatusNotFound)
}
