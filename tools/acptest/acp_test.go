package acptest

import (
	"encoding/base64"
	"net/http"
	"path/filepath"
	"slices"
	"testing"

	acp "github.com/coder/acp-go-sdk"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/tools/fakeprovider"
)

const (
	once   = acp.PermissionOptionKindAllowOnce
	always = acp.PermissionOptionKindAllowAlways
	refuse = acp.PermissionOptionKindRejectOnce
)

var done = fakeprovider.Text("All done.")

func shell(command string) fakeprovider.Reply {
	return fakeprovider.Calling("shell", `{"command": "`+command+`"}`)
}

func TestATurnWithApprovalsIsReplayedOnLoading(t *testing.T) {
	w := newWorld(t, shell("echo hello | tee made"), shell("echo >refused"), done, fakeprovider.Text("Again."))
	e := w.editor().open()
	asked := e.choosing(once, refuse)
	assert.Equal(t, acp.StopReasonEndTurn, e.prompt("make it"))

	lines, calls := e.transcript()
	assert.Regexp(t, `\Aexecute: echo hello \| tee made\nin_progress\ncompleted: (?s:.*)hello(?s:.*)\nexecute: echo >refused\nfailed: refused.*\nagent: All done.\z`, e.text())
	require.Len(t, *asked, 2)
	assert.Equal(t, calls[0], (*asked)[0].ToolCall.ToolCallId)
	assert.JSONEq(t, `{"command": "echo hello | tee made"}`, string(*(*asked)[0].ToolCall.RawInput.Ptr()))
	assert.Equal(t, "hello\n", w.Read("made"))
	assert.NoFileExists(t, filepath.Join(w.Workspace, "refused"))
	e.leave()

	later := w.editor()
	require.NoError(t, later.load(e.session))
	replayed, _ := later.transcript()
	assert.Equal(t, append([]string{"user: make it"}, lines...), replayed)
	assert.Equal(t, acp.StopReasonEndTurn, later.prompt("more"))
	assert.Contains(t, later.text(), "Again.")

	listed, err := later.agent.ListSessions(w.ctx, acp.ListSessionsRequest{Cwd: &w.Workspace})
	require.NoError(t, err)
	require.Len(t, listed.Sessions, 1)
	assert.Equal(t, e.session, listed.Sessions[0].SessionId)
	assert.Equal(t, "make it", *listed.Sessions[0].Title)
}

func TestEachThreadIsListedOnceAcrossPages(t *testing.T) {
	const threads = 51 // one more than a page
	w := newWorld(t, done, done, done)
	e := w.editor()
	var newestFirst []acp.SessionId
	for range threads {
		e.open().prompt("task")
		newestFirst = slices.Insert(newestFirst, 0, e.session)
	}
	// The oldest thread now has runs on both pages.
	e.session = newestFirst[threads-1]
	e.prompt("more")
	e.prompt("yet more")
	newestFirst = append([]acp.SessionId{e.session}, newestFirst[:threads-1]...)

	first, err := e.agent.ListSessions(w.ctx, acp.ListSessionsRequest{})
	require.NoError(t, err)
	require.NotNil(t, first.NextCursor)
	second, err := e.agent.ListSessions(w.ctx, acp.ListSessionsRequest{Cursor: first.NextCursor})
	require.NoError(t, err)
	assert.Nil(t, second.NextCursor)
	var listed []acp.SessionId
	for _, info := range append(first.Sessions, second.Sessions...) {
		listed = append(listed, info.SessionId)
	}
	assert.Equal(t, newestFirst, listed)
}

func TestAlwaysAsksNoMore(t *testing.T) {
	e := newWorld(t, shell("echo 1"), shell("echo 2"), done).editor().open()
	asked := e.choosing(always)
	assert.Equal(t, acp.StopReasonEndTurn, e.prompt("task"))
	assert.Len(t, *asked, 1)
	assert.Contains(t, e.Read(filepath.Join(e.HalterHome, "config.toml")), "shell")
}

func TestASubagentsCallIsShownAndAskedAbout(t *testing.T) {
	w := newWorld(t)
	w.model = fakeprovider.Start(fakeprovider.Config{Reply: func(r *fakeprovider.Request) fakeprovider.Reply {
		switch {
		case r.Turn > 0:
			return done
		case r.Last().Text == "delegate":
			return fakeprovider.Calling("spawn", `{"task": "help"}`)
		}
		return shell("echo >made")
	}})
	defer w.model.Close()
	w.UseProvider(w.model.URL)
	e := w.editor().open()
	asked := e.choosing(once)
	assert.Equal(t, acp.StopReasonEndTurn, e.prompt("delegate"))

	_, calls := e.transcript()
	require.Len(t, calls, 2)
	assert.Equal(t, calls[1], (*asked)[0].ToolCall.ToolCallId)
	assert.FileExists(t, filepath.Join(w.Workspace, "made"))
}

func TestCancellingStopsAReplyThatIsStreaming(t *testing.T) {
	w := newWorld(t, fakeprovider.Reply{Text: "Let me think about that for a while. ", Hold: make(chan struct{})})
	e := w.editor().open()
	go func() {
		<-e.spoke
		assert.NoError(t, e.agent.Cancel(w.ctx, acp.CancelNotification{SessionId: e.session}))
	}()
	assert.Equal(t, acp.StopReasonCancelled, e.prompt("task"))
	assert.Contains(t, e.text(), "agent: Let me")
	assert.Equal(t, []string{"cancelled"}, w.statuses())
}

func TestCancellingAQuestionClosesItsCallAndTheSessionGoesOn(t *testing.T) {
	w := newWorld(t, shell("echo >made"), done)
	e := w.editor().open()
	e.choosing()
	assert.Equal(t, acp.StopReasonCancelled, e.prompt("task"))
	assert.Contains(t, e.text(), "\nfailed")
	assert.Equal(t, acp.StopReasonEndTurn, e.prompt("never mind"))
	assert.Equal(t, []string{"completed", "cancelled"}, w.statuses())
	assert.NoFileExists(t, filepath.Join(w.Workspace, "made"))
}

func TestARunOutlivesItsEditor(t *testing.T) {
	w := newWorld(t, shell("echo >made"), done)
	first := w.editor().open()
	first.decide = func(acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
		_ = first.input.Close()
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	_, err := first.try("task")
	require.Error(t, err)
	first.leave()
	assert.Equal(t, []string{"waiting"}, w.statuses())

	second := w.editor()
	second.choosing(once)
	require.NoError(t, second.load(first.session))
	assert.Equal(t, acp.StopReasonEndTurn, second.prompt("go on"))
	assert.Equal(t, []string{"completed"}, w.statuses())
	assert.FileExists(t, filepath.Join(w.Workspace, "made"))
	assert.Contains(t, w.model.Requests()[1].Last().Text, "go on")
}

func TestImagesAndResourcesReachTheModel(t *testing.T) {
	w := newWorld(t, done)
	image := base64.StdEncoding.EncodeToString([]byte("\x89PNG\r\n\x1a\n"))
	w.editor().open().prompt("compare", acp.ImageBlock(image, "image/png"),
		acp.ResourceLinkBlock("b", "file://"+w.Write("my dir/b.go", "")),
		acp.ResourceBlock(acp.EmbeddedResourceResource{TextResourceContents: &acp.TextResourceContents{Uri: "file://" + w.Workspace + "/a.go#L1:2", Text: "package unsaved"}}))

	message := w.model.Requests()[0].Last()
	assert.Contains(t, message.Text, "compare [image] my dir/b.go a.go#L1:2")
	assert.Contains(t, message.Text, "package unsaved")
	assert.Equal(t, []string{"data:image/png;base64," + image}, message.Images)
}

func TestTheFoldersConfigurationRestrictsAndNeedsTrustToWiden(t *testing.T) {
	w := newWorld(t, shell("true"), done)
	w.Write("halter.toml", "max_turns = 1\n[[grants]]\naction = \"allow\"\ntool = \"shell\"\n")
	e := w.editor().open()
	asked := e.choosing(once)
	assert.Equal(t, acp.StopReasonMaxTurnRequests, e.prompt("task"))
	assert.Len(t, *asked, 1)
}

func TestErrorsNameTheirCause(t *testing.T) {
	w := newWorld(t, fakeprovider.Error(http.StatusUnauthorized, "invalid_api_key", "bad key"))
	e := w.editor()
	_, err := e.agent.NewSession(w.ctx, acp.NewSessionRequest{Cwd: "relative", McpServers: []acp.McpServer{}})
	assert.ErrorContains(t, err, "absolute")
	assert.ErrorContains(t, e.load("missing"), "-32002")
	_, err = e.try("task")
	assert.ErrorContains(t, err, "is not open")

	_, err = e.open().try("listen", acp.AudioBlock("AAAA", "audio/wav"))
	assert.ErrorContains(t, err, "text, images and resources only")
	_, err = e.try("task")
	assert.ErrorContains(t, err, "bad key")
}
