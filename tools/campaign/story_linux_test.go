package campaign

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

// story is one run, with a workspace, a model and a ledger of its own, and a
// person who types whatever the run needs next, however often it is cut off.
type story struct {
	*halterbin.User
	t        *testing.T
	name     string
	campaign *campaign
	random   *rand.Rand
	plot     *plot
	ledger   *ledger
	// review and undo say how it ends.
	review, undo bool
	// before and after are the workspace, less its log.
	before, after map[string]string

	run halter.Run
	// interruptions counts the blows to processes that drove it.
	interruptions int
	// hindered means that a blow may have made its commands fail.
	hindered bool
	// sent and answered have what the person tried, and whether Halter said that it was accepted.
	sent, answered map[string]bool
	// faults are the broken promises, and diary is what was typed.
	faults, diary []string

	mu sync.Mutex
	// read has the person's messages in the model's latest request.
	read    []string
	claimed bool
	signs   chan string
}

// newStory adds a story to a user's home, which others may share.
func newStory(t *testing.T, u *halterbin.User, c *campaign, number uint64, scenes ...scene) *story {
	s := &story{
		User: new(*u), t: t, name: fmt.Sprint("story", number), campaign: c, random: rand.New(rand.NewPCG(*seed, number)),
		sent: map[string]bool{}, answered: map[string]bool{}, signs: make(chan string, 1000),
	}
	if scenes == nil {
		scenes = slices.Clone(everyScene)
		s.random.Shuffle(len(scenes), func(i, j int) { scenes[i], scenes[j] = scenes[j], scenes[i] })
		s.review, s.undo = s.random.IntN(3) == 0, s.random.IntN(3) == 0
	}
	s.ledger = newLedger(t, func(name string) {
		if name == "check" {
			s.signs <- "the check"
		} else {
			s.signs <- "a command"
		}
	})
	s.plot = newPlot(scenes, s.ledger)
	provider := fake.Start(fake.Config{Reply: s.reply})
	t.Cleanup(provider.Close)
	s.Env = slices.Clone(s.Env)
	s.UseProvider(provider.URL)

	s.after = s.moveTo(s.name+"-expected", fmt.Sprintf(prepare+"; "+rewrite, files, files))
	s.before = s.moveTo(s.name, fmt.Sprintf(prepare, files))
	config, err := os.ReadFile(filepath.Join(s.HalterHome, "config.toml"))
	if err != nil {
		config = []byte(configuration)
	}
	s.Configure(string(config) + fmt.Sprintf(capHook, s.name, s.Workspace))
	return s
}

func (s *story) moveTo(folder, script string) map[string]string {
	s.Workspace = filepath.Join(s.Home, folder)
	s.Write("kept", "as it is\n")
	s.Shell(script)
	return s.Snapshot()
}

func (s *story) reply(r *fake.Request) fake.Reply {
	reply, place, messages := s.plot.answer(r)
	s.mu.Lock()
	if place == inClaim {
		s.read, s.claimed = messages, true
	}
	s.mu.Unlock()
	s.signs <- place
	return reply
}

func (s *story) fault(format string, args ...any) {
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
}

// play takes the story from wherever it is to its end, and returns its faults.
func (s *story) play() []string {
	const mostSteps = 100 // several times what the unluckiest story takes
	for step := 0; !s.run.Status.Final(); step++ {
		if step == mostSteps || len(s.faults) > 0 {
			return append(s.faults, "the run did not end: it is "+string(s.run.Status))
		}
		s.step()
	}
	if s.run.Status == halter.Failed && s.hindered {
		s.auditFailure()
		return s.faults
	}
	if s.run.Status != halter.Completed {
		return append(s.faults, fmt.Sprintf("the run ended as %s: %v", s.run.Status, s.run.Error))
	}
	if s.review {
		s.expectWorkspace("before the apply", s.before)
		s.insist("apply")
	}
	s.audit()
	if s.undo {
		s.insist("undo")
		s.expectWorkspace("after the undo", s.before)
	}
	s.verifyJournal()
	return s.faults
}

func (s *story) step() {
	switch {
	case s.run.ID == "":
		s.learn(s.launch("run", "--thread", s.name, "--allow-host", s.ledger.address, "--check", s.ledger.command("check"), fmt.Sprint("--review=", s.review), "Play your part.")())
	case len(s.run.Gates) > 0:
		s.answer(s.run.Gates[0])
	case s.random.IntN(3) > 0:
		s.learn(s.launch("resume", s.run.ID)())
	case s.campaign.spreads || s.random.IntN(2) == 0:
		s.steer()
	default:
		wait := s.launch("resume", s.run.ID)
		s.steer()
		s.learn(wait())
	}
}

// learn takes the run's state from a command's output or, if that was struck, asks for it.
func (s *story) learn(o outcome) {
	const waiting = 3
	if o.struck {
		s.look()
	} else if o.Status != 0 && o.Status != waiting && o.Stdout == "" {
		s.fault("a command that was left alone failed: %s", o.Stderr)
	} else {
		s.run = halter.Run{}
		o.Decode(&s.run)
	}
}

// look finds out how the run stands, if it was admitted at all.
func (s *story) look() {
	var runs []halter.Run
	s.Run("list", "--json").Exited(0).Decode(&runs)
	runs = slices.DeleteFunc(runs, func(run halter.Run) bool { return run.Thread != s.name })
	if len(runs) == 1 {
		s.run = runs[0]
	} else if len(runs) > 1 || s.run.ID != "" {
		s.fault("the thread has %d runs", len(runs))
	}
}

func (s *story) steer() {
	message := fmt.Sprint("message-", len(s.sent))
	s.sent[message] = s.launch("steer", s.run.ID, message)().Status == 0
}

func (s *story) answer(gate halter.Gate) {
	effect, command := effectMark.FindString(string(gate.Arguments)), "deny"
	if strings.HasPrefix(effect, "approved") {
		command = "approve"
	}
	if s.answered[effect] {
		s.fault("an answer was lost: %s is asked about again", effect)
	}
	if slices.Contains(s.ledger.all(), effect) {
		s.fault("%s took effect before it was answered", effect)
	}
	o := s.launch(command, gate.ID)()
	s.answered[effect] = o.Status == 0
	s.learn(o)
}

// insist repeats a command until it has been left alone.
func (s *story) insist(command string) {
	o := outcome{struck: true}
	for o.struck {
		o = s.launch(command, s.run.ID)()
	}
	if o.Status != 0 {
		s.fault("%s failed: %s", command, o.Stderr)
	}
}
