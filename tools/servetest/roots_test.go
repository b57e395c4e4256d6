package servetest

import (
	"net/http"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

const answers = `(defn agent-entry [task budget] {:answer "from the file"})`

func TestAClientCannotNameAPathOutsideTheRoots(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done))
	outside := filepath.Dir(w.Write("../project-private/replies.jsonl", `{"text": "private"}`))
	w.Write("../project-private/loop.zio", answers)
	w.Shell("ln -s ../project-private link; ln -s ../project-private/loop.zio linked.zio; ln -s ../gone dangling; mkfifo pipe")
	source := w.serve().run(halter.Completed, fields{})

	for _, dir := range []string{outside, "../project-private", "link", "link/missing", "dangling"} {
		script, loop := "script/"+dir+"/replies.jsonl", dir+"/loop.zio"
		for _, request := range []fields{{"dir": dir}, {"read": []string{dir}}, {"model": script}, {"loop": loop}, {"no_workspace": true, "model": script}} {
			w.refuses(http.StatusForbidden, "outside what this server offers", request)
		}
		w.do("POST /v1/runs/"+source.ID+"/fork", fields{"at": 1, "model": script}).Is(http.StatusForbidden)
		w.do("POST /v1/runs/"+source.ID+"/fork", fields{"at": 1, "loop": loop}).Is(http.StatusForbidden)
		w.do("GET /v1/runs/" + source.ID + "/steps?loop=" + loop).Is(http.StatusForbidden)
		w.do("POST /v1/loops", fields{"from": loop}).Is(http.StatusForbidden)
		w.do("GET /v1/versions/revise/diff?from=" + loop).Is(http.StatusForbidden)
	}
	w.do("GET /v1/versions/linked.zio").Is(http.StatusForbidden)
	w.refuses(http.StatusForbidden, "outside", fields{"loop": "linked.zio"})
	w.refuses(http.StatusBadRequest, "does not exist", fields{"dir": "missing"})
	w.refuses(http.StatusBadRequest, "not a regular file", fields{"model": "script/pipe"})
	w.refuses(http.StatusBadRequest, "no example", fields{"model": "example/../journal"})
	w.refuses(http.StatusBadRequest, "inside the program's folder", fields{"loop_sources": fields{"a.zio": `(load "` + outside + `/loop.zio")`}})
	assert.Len(t, Decode[[]halter.Run](w.do("GET /v1/runs")), 1)
}

func TestPathsUnderAnyRootAreTaken(t *testing.T) {
	w := newWorld(t, nil)
	w.Write("sub/replies.jsonl", `{"text": "scripted"}`)
	second := filepath.Dir(w.Write("../second/loop.zio", answers))
	w.Shell("ln -s sub alias; ln -s second ../second-link")
	w.serve("--root", ".", "--root", "../second-link")

	run := w.run(halter.Completed, fields{"dir": "alias", "model": "script/replies.jsonl", "read": []string{second}})
	assert.Equal(t, []string{"scripted", filepath.Join(w.Workspace, "sub")}, []string{run.Answer, run.Dir})
	assert.Equal(t, "from the file", w.run(halter.Completed, fields{"dir": second + "-link", "loop": "loop.zio"}).Answer)
}

func TestHaltersOwnFoldersAreNotOfferedUnderARoot(t *testing.T) {
	w := newWorld(t, nil)
	w.serve("--root", w.Home)
	w.refuses(http.StatusForbidden, "outside", fields{"dir": w.HalterHome})
	w.refuses(http.StatusForbidden, "outside", fields{"dir": "project", "read": []string{"../.halter/journal.db"}})
}

func TestAPathThatBecomesALinkWhileItsRunWaitsIsRefused(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done))
	w.Configure(askToWrite)
	w.Shell("mkdir work data ../private")
	run := w.serve().run(halter.Waiting, fields{"dir": "work", "read": []string{"../data"}})
	w.Shell("rmdir data; ln -s ../private data")
	assert.Contains(t, w.do("POST /v1/gates/"+run.Gates[0].ID+"/approve").Is(http.StatusForbidden), "leads out of the roots")
	w.at(halter.Cancelled, "POST /v1/runs/"+run.ID+"/cancel")
}

func TestAWorkspacesFileIsNotReadThroughALinkOutOfTheRoots(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done))
	w.Write("../private.toml", "confidential = 1\n")
	run := w.serve().run(halter.Completed, fields{})
	w.Shell("ln -s ../private.toml halter.toml")
	w.refuses(http.StatusForbidden, "leads out of the roots", fields{})
	assert.NotContains(t, w.do("GET /v1/runs/"+run.ID+"/diff").Is(http.StatusForbidden), "confidential")
}

func TestGitsOwnFolderIsNoWorkspace(t *testing.T) {
	w := newWorld(t, nil)
	w.Shell("mkdir -p .git/hooks; ln -s .git alias")
	w.serve()
	for _, dir := range []string{".git", ".git/hooks", "alias"} {
		w.refuses(http.StatusForbidden, "git's own folder", fields{"dir": dir})
	}
}

func TestRunsOfOtherFoldersAreNeitherShownNorDriven(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done))
	w.Configure(askToWrite)
	w.Shell("mkdir ../other")
	other := w.cli(3, "run", "--dir", "../other", "Go.")
	w.serve()

	for _, route := range []string{
		"GET /v1/runs/" + other.ID, "GET /v1/runs/" + other.ID + "/events", "GET /v1/runs/" + other.ID + "/history", "GET /v1/runs/" + other.ID + "/diff",
		"POST /v1/runs/" + other.ID + "/cancel", "POST /v1/runs/" + other.ID + "/apply", "POST /v1/gates/" + other.Gates[0].ID + "/approve",
		"GET /v1/threads/" + other.Thread + "/messages", "DELETE /v1/threads/" + other.Thread,
	} {
		w.do(route).Is(http.StatusNotFound)
	}
	assert.JSONEq(t, "[]", w.do("GET /v1/runs").Is(http.StatusOK))
	assert.JSONEq(t, "[]", w.do("GET /v1/gates").Is(http.StatusOK))
	w.refuses(http.StatusConflict, "is taken", fields{"thread": other.Thread})

	// The server takes runs in order, so it has passed over the first when the second ends.
	own := w.run(halter.Waiting, fields{})
	w.cli(0, "approve", other.Gates[0].ID)
	w.cli(0, "approve", own.Gates[0].ID)
	w.wait(halter.Completed, own)
	assert.Equal(t, halter.Queued, w.cli(0, "show", other.ID).Status)
}

func TestAClientCannotWeakenTheJailOrTakeTheServersVariables(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done))
	w.Setenv("OFFERED", "yes")
	w.Write("strict/halter.toml", "[sandbox]\nisolation = \"namespaces\"\n")
	unjailed, withVariable := w.cli(0, "run", "--isolation", "none", "Go."), w.cli(0, "run", "--env", "PATH", "Go.")
	w.serve("--env", "OFFERED")

	w.refuses(http.StatusForbidden, "none is weaker than auto", fields{"isolation": "none"})
	w.refuses(http.StatusForbidden, "auto is weaker than namespaces", fields{"dir": "strict", "isolation": "auto"})
	w.refuses(http.StatusForbidden, "serve --env NAME", fields{"env": []string{"OPENAI_BASE_URL"}})
	w.do("POST /v1/runs/"+unjailed.ID+"/fork", fields{"at": 1}).Is(http.StatusForbidden)
	w.do("POST /v1/runs/"+withVariable.ID+"/fork", fields{"at": 1}).Is(http.StatusForbidden)
	w.run(halter.Completed, fields{"env": []string{"OFFERED"}})
}

func TestEachWorkspacesFileBindsItsOwnRuns(t *testing.T) {
	w := newWorld(t, fake.ByTurn(writes, done))
	w.Write("denies/halter.toml", "[[grants]]\naction = \"deny\"\ntool = \"write_file\"\n")
	w.Write("hooked/halter.toml", "[[hooks]]\nname = \"no\"\non = \"before_tool\"\nwhen = 'true'\naction = \"deny\"\nreason = \"No.\"\n")
	w.Write("brief/halter.toml", "max_turns = 1\n")
	w.Write("broken/halter.toml", "max_trns = 1\n")
	w.Write("free/readme", "")
	w.serve()

	for _, dir := range []string{"denies", "hooked"} {
		assert.Empty(t, w.run(halter.Completed, fields{"dir": dir, "allow_tools": []string{"write_file"}}).Changes, dir)
	}
	assert.EqualValues(t, "max_turns", w.run(halter.Failed, fields{"dir": "brief"}).Error.Kind)
	w.refuses(http.StatusBadRequest, "did you mean", fields{"dir": "broken"})
	assert.Len(t, w.run(halter.Completed, fields{"dir": "free"}).Changes, 1)

	w.Write("free/halter.toml", askToWrite)
	run := w.run(halter.Waiting, fields{"dir": "free"})
	w.Write("free/halter.toml", "[[grants]]\naction = \"deny\"\ntool = \"write_file\"\n")
	w.at(halter.Completed, "POST /v1/gates/"+run.Gates[0].ID+"/approve?wait=50s")
	requests := w.model.Requests()
	assert.Contains(t, requests[len(requests)-1].Last().Text, "refused", "a rule that was added meanwhile beats the approval")
}

func TestAWorkspacesFileWidensOnlyOnceItIsTrusted(t *testing.T) {
	w := newWorld(t, fake.ByTurn(done))
	w.Write("halter.toml", "fallbacks = [\"nobody/nothing\"]\n")
	w.serve().run(halter.Completed, fields{})
	w.Run("trust", "--yes").Exited(0)
	w.refuses(http.StatusBadRequest, "nobody", fields{})
	require.Contains(t, w.server.Kill().Stderr, "settings are left out")
}
