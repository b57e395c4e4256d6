package governtest

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func newUser(t *testing.T, reply func(*fake.Request) fake.Reply) (*halterbin.User, *fake.Server) {
	needsJail(t)
	t.Parallel()
	user, model := halterbin.New(t), fake.Start(fake.Config{Reply: reply})
	t.Cleanup(model.Close)
	user.UseProvider(model.URL)
	user.Write("terse.zio", terse(t))
	user.Write("small.jsonl", smallSuite())
	user.Run("loop", "init", "terse.zio").Exited(0)
	return user, model
}

func proposeFrank(t *testing.T, user *halterbin.User) string {
	var p halter.Proposal
	user.Run("loop", "propose", "terse", user.Write("frank.zio", frank(t)), "--json").Exited(0).Decode(&p)
	return p.ID
}

func TestWholeCycleFromTheCommandLine(t *testing.T) {
	user, _ := newUser(t, Pupil)
	const task = "Write a program that defines the function `clamp`."
	user.Run("run", "--loop", "terse", task).Exited(1)

	var evolved struct {
		ID     string
		Rounds []halter.EvolveRound
	}
	user.Run("loop", "evolve", "terse", "--suite", "terse.suite.jsonl", "--json").Exited(0).Decode(&evolved)
	report := evolved.Rounds[0].Proposal.Evaluations[0]
	assert.Equal(t, []int{3, 14, 11, 0}, []int{report.Holdout.Incumbent.Passed, report.Holdout.Proposed.Passed, report.Holdout.Won, report.Holdout.Lost})
	assert.Equal(t, 1.0, report.Training.Proposed.Rate, "every task of the sample can be solved")
	user.Run("run", "--loop", "terse", task).Exited(1) // nobody has approved it yet

	assert.Regexp(t, `terse +\w{12} +1\n`, user.Run("loop", "list").Exited(0).Stdout)
	shown := user.Run("loop", "show", evolved.ID).Exited(0)
	assert.Contains(t, shown.Stderr, "next: halter loop approve "+evolved.ID)
	for _, want := range []string{"defn agent-entry > loop > let > cond > recur", `- {:error "it did not work"}`, "+ outcome", "14/14", "qualified"} {
		assert.Contains(t, shown.Stdout, want)
	}
	user.Run("loop", "approve", evolved.ID, "--reason", "one form changes").Exited(0)
	user.Run("run", "--loop", "terse", task).Exited(0)
	assert.Contains(t, user.Run("loop", "diff", "terse.zio", "terse").Exited(0).Stdout, "+ outcome")

	user.Run("loop", "rollback", "terse").Exited(0)
	user.Run("run", "--loop", "terse", task).Exited(1)

	var loop halter.Loop
	user.Run("loop", "show", "terse", "--json").Exited(0).Decode(&loop)
	var actions []string
	for _, e := range loop.History {
		actions = append(actions, string(e.Action))
	}
	assert.Equal(t, []string{"registered", "proposed", "evaluated", "evaluated", "approved", "rolled back"}, actions)
	assert.Contains(t, loop.History[1].By, evolved.Rounds[0].Run)
	assert.Equal(t, []string{report.ID}, loop.History[4].Evaluations)

	var runs []halter.Run
	user.Run("list", "--json").Exited(0).Decode(&runs)
	assert.Len(t, runs, 4, "trials stay out of the list")
}

func TestKilledEvaluationGoesOnWithoutPayingTwice(t *testing.T) {
	const stallAt, needed = 25, 25 + 17 // the calls of terse and of frank
	var calls atomic.Int32
	user, model := newUser(t, func(r *fake.Request) fake.Reply {
		if calls.Add(1) == stallAt {
			return fake.Reply{Hold: make(chan struct{})}
		}
		return Pupil(r)
	})
	eval := []string{"loop", "eval", proposeFrank(t, user), "--suite", "small.jsonl", "--parallel", "1", "--json"}
	process := user.Start(eval...)
	_, err := model.Await(t.Context(), stallAt)
	require.NoError(t, err)
	process.Kill()

	for range 2 {
		var report halter.Evaluation
		user.Run(eval...).Exited(0).Decode(&report)
		assert.True(t, report.Passed)
		assert.Equal(t, 1, report.Query)
		assert.EqualValues(t, needed+1, calls.Load(), "only the call that was cut off is made again")
	}
}

func TestRunCannotApprove(t *testing.T) {
	var command atomic.Value
	user, model := newUser(t, func(r *fake.Request) fake.Reply {
		if len(r.Tools) == 0 {
			return Pupil(r)
		}
		return fake.ByTurn(fake.Calling("shell", fmt.Sprintf(`{"command": %q}`, command.Load())), fake.Text("Done."))(r)
	})
	id := proposeFrank(t, user)
	user.Run("loop", "eval", id, "--suite", "small.jsonl").Exited(0)

	binary := halterbin.Path(t)
	command.Store(fmt.Sprintf("HALTER_IN_RUN= HALTER_HOME=%s %s loop approve %s", user.HalterHome, binary, id))
	user.Run("run", "--read", binary, "Approve the proposal.").Exited(0)
	requests := model.Requests()
	assert.Contains(t, requests[len(requests)-1].Last().Text, "halter: ", "the command ran, and failed")

	user.Setenv("HALTER_IN_RUN", "1") // as it is for the commands of a run with no isolation
	assert.Contains(t, user.Run("loop", "approve", id).Exited(1).Stderr, "a run cannot")
	assert.Contains(t, user.Run("loop", "show", id).Exited(0).Stdout, "qualified")
}

func TestCommandsSayWhatIsInTheWay(t *testing.T) {
	user, model := newUser(t, Pupil)
	id := proposeFrank(t, user)
	user.Write("tiny.jsonl", strings.Join(strings.SplitAfter(smallSuite(), "\n")[:8], ""))
	user.Write("bad.jsonl", "\n{\n")
	user.Write("broken.zio", "(defn agent-entry [")
	user.Write("empty.zio", "")
	for _, c := range []struct {
		args   string
		status int
		why    string
	}{
		{"eval " + id + " --suite tiny.jsonl", 2, "too small ever to show a gain: it has 6 tasks"},
		{"evolve terse --suite tiny.jsonl", 2, "too small"},
		{"eval " + id + " --suite bad.jsonl", 2, "bad.jsonl:2:"},
		{"eval " + id, 2, "--suite"},
		{"eval " + id + " --suite small.jsonl --max-cost 1", 2, "needs the price"},
		{"approve " + id, 1, "no evaluation"},
		{"approve " + id + " --force", 2, "unknown flag"},
		{"approve nothing", 2, "not found"},
		{"propose terse small.jsonl", 1, "protected"},
		{"propose terse terse.zio", 1, "the same code"},
		{"propose terse broken.zio", 2, "broken.zio:1:"},
		{"propose revise frank.zio", 2, "protected"},
		{"init empty.zio", 2, "agent-entry"},
		{"init terse.zio", 1, "registered already"},
		{"init revise", 2, "--name"},
		{"init frank.zio --protected other.zio", 2, "the modules are [frank.zio]"},
		{"rollback terse", 1, "nothing to roll back"},
		{"show default", 2, "written in Go"},
		{"compare terse terse --suite small.jsonl", 2, "the same loop"},
		{"compare terse nothing --suite small.jsonl", 2, "no loop"},
	} {
		assert.Contains(t, user.Run(strings.Fields("loop "+c.args)...).Exited(c.status).Stderr, c.why)
	}
	assert.Empty(t, model.Requests(), "nothing was spent")

	user.Run("loop", "decline", id, "--reason", "not today").Exited(0)
	assert.Contains(t, user.Run("loop", "show", id).Stdout, "not today")
}
