package apitest

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

const (
	token       = "tok-4f9c2e7a1b8d6035"
	providerKey = "key-91d3b7c5e2a08f64"
)

func (w *world) learnSecrets() {
	w.restart(func(o *halter.Options) {
		o.Providers["fake"] = halter.Provider{API: "chat", BaseURL: w.model.URL, APIKey: providerKey}
	})
	require.NoError(w.t, w.SetSecret(halter.Secret{Name: "TOKEN", Value: token, Hosts: []string{"example.com"}}))
}

// assertUnseen looks for a value in what the caller saw, in every request and in every byte of the home.
func (w *world) assertUnseen(value string, seen ...any) {
	w.t.Helper()
	encoded, err := json.Marshal(seen)
	require.NoError(w.t, err)
	assert.NotContains(w.t, string(encoded), value)
	for _, request := range w.model.Requests() {
		assert.NotContains(w.t, string(request.Body), value)
	}
	assert.Empty(w.t, w.filesHolding(value))
}

func TestAKnownValueAppearsNowhere(t *testing.T) {
	for _, value := range []string{token, providerKey} {
		w := newWorld(t, inOrder(
			calls("look short", "look long", "look error", "look panic"), spawning(value), fake.Text(value),
			calls("pay "+value, "refund now"), fake.Text("It is "+value),
		))
		w.learnSecrets()
		w.behave = func(_ context.Context, u use) (string, error) {
			switch u.What {
			case "long":
				return strings.Repeat(value, 10_000), nil
			case "error":
				return "", errors.New(value)
			case "panic":
				panic(value)
			}
			return value, nil
		}
		parked := w.parks(halter.Request{
			Task: "Use " + value, System: "Know " + value, Tools: everyTool,
			Attachments: []halter.Attachment{{Name: value, Data: []byte(value)}},
			Workspace:   &halter.Workspace{Dir: folder(t, map[string]string{"AGENTS.md": value})},
		})
		require.NoError(t, w.Steer(parked.ID, value))
		w.must(w.Deny(parked.Gates[0].ID, value))
		run := w.is(halter.Completed, w.wait(parked))

		messages, err := w.Messages(run.Thread)
		require.NoError(t, err)
		secrets, err := w.Secrets()
		require.NoError(t, err)
		w.assertUnseen(value[4:], parked, run, w.children(run), w.history(run), messages, secrets)
	}
}

func TestAValueSplitAcrossChunksIsNeverShown(t *testing.T) {
	following := make(chan struct{})
	w := newWorld(t, once(following, always(stream("stop", strings.Split("It is "+token+", ok? tok", "")...))))
	w.learnSecrets()
	run := w.start(halter.Request{})
	var shown string
	for _, e := range w.follow(run, following) {
		if e.Kind == halter.EventText {
			shown += e.Text
		}
	}
	run = w.wait(run)
	assert.Equal(t, run.Answer, shown)
	w.assertUnseen(token[:8], run)
}

func TestAProvidersErrorIsRedacted(t *testing.T) {
	w := newWorld(t, always(fake.Error(http.StatusBadRequest, "bad", "Neither "+providerKey+" nor "+token+" will do.")))
	w.learnSecrets()
	run := w.run(halter.Request{})
	assert.Contains(t, w.failed(contracts.ProviderRejected, run), "will do")
	w.assertUnseen(token, run)
	w.assertUnseen(providerKey, run)
}

func TestSettingsThatHoldAValueAreRefused(t *testing.T) {
	w := newWorld(t, always(done))
	w.learnSecrets()
	_, err := w.Start(halter.Request{Task: "Go.", Workspace: &halter.Workspace{Dir: t.TempDir(), Check: "deploy --token " + token}})
	require.ErrorIs(t, err, halter.ErrInvalid)
	w.assertUnseen(token, err.Error())
}
