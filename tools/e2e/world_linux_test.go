package e2e

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/kernel/sandbox"
	"github.com/halter-run/halter/tools/fakeprovider"
	"github.com/halter-run/halter/tools/halterbin"
)

func TestMain(m *testing.M) { halterbin.Main(m) }

const apiKey = "sk-planted-0123456789abcdef"

// The exit statuses.
const (
	completed = 0
	failed    = 1
	misused   = 2
	waiting   = 3
	cancelled = 130
)

type (
	reply   = fakeprovider.Reply
	request = fakeprovider.Request
)

// world is a user and the provider that halter is pointed at.
type world struct {
	*testing.T
	*halterbin.User
	provider *fakeprovider.Server
}

func newWorld(t *testing.T) *world { return worldOf(t, halterbin.New) }

func worldOf(t *testing.T, newUser func(testing.TB) *halterbin.User) *world {
	t.Parallel()
	if err := probeNamespaces(); err != nil {
		t.Skip(err)
	}
	w := &world{T: t, User: newUser(t)}
	w.User.Setenv("OPENAI_API_KEY", apiKey)
	return w
}

var probeNamespaces = sync.OnceValue(func() error {
	if _, err := sandbox.Probe(context.Background(), sandbox.Namespaces); err != nil && strings.Contains(err.Error(), "not available here") {
		return err
	}
	return nil // any other trouble is for the tests to show
})

// inEveryJail is asBothUsers, and once more for a user who gets the Landlock tier.
func inEveryJail(t *testing.T, test func(*world)) {
	asBothUsers(t, test)
	t.Run("landlock", func(t *testing.T) {
		w := worldOf(t, halterbin.NewOrdinary)
		w.needsTier("landlock")
		w.Configure("[sandbox]\nisolation = 'landlock'\n")
		test(w)
	})
}

// asBothUsers runs a test as root, if that is who started it, and as an ordinary user.
func asBothUsers(t *testing.T, test func(*world)) {
	t.Parallel()
	if os.Geteuid() == 0 {
		t.Run("root", func(t *testing.T) { test(newWorld(t)) })
	}
	t.Run("ordinary", func(t *testing.T) { test(worldOf(t, halterbin.NewOrdinary)) })
}

// model starts a provider that answers with choose.
func (w *world) model(choose func(*request) reply) {
	w.provider = fakeprovider.Start(fakeprovider.Config{Reply: choose, Key: apiKey, Models: []string{"fake"}})
	w.Cleanup(w.provider.Close)
	w.UseProvider(w.provider.URL)
}

// script starts a provider that gives these replies, and then says "done" for ever.
func (w *world) script(replies ...reply) {
	w.model(func(r *request) reply { return inTurn(r, replies...) })
}

func inTurn(r *request, replies ...reply) reply {
	if r.Turn < len(replies) {
		return replies[r.Turn]
	}
	return done
}

var done = fakeprovider.Text("done")

// call is a reply that calls a tool, with arguments given as names and values in turn.
func call(tool string, pairs ...any) reply {
	arguments := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		arguments[pairs[i].(string)] = pairs[i+1]
	}
	encoded, _ := json.Marshal(arguments)
	return fakeprovider.Calling(tool, string(encoded))
}

func shell(command string) reply { return call("shell", "command", command) }

// together is one reply with the calls of several.
func together(replies ...reply) (all reply) {
	for _, r := range replies {
		all.Calls = append(all.Calls, r.Calls...)
	}
	return all
}

// halter runs a command that prints a run, and demands its exit status.
func (w *world) halter(status int, args ...string) halter.Run {
	w.Helper()
	return runIn(w.User.Run(append(args, "--json")...).Exited(status))
}

func runIn(result halterbin.Result) (run halter.Run) {
	result.Decode(&run)
	return run
}

// latest returns the newest run.
func (w *world) latest() halter.Run {
	w.Helper()
	var runs []halter.Run
	w.User.Run("list", "--json").Exited(0).Decode(&runs)
	require.NotEmpty(w, runs)
	return runs[0]
}

// request waits for the nth request to the provider, counting from 1.
func (w *world) request(n int) *request {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), halterbin.Patience)
	defer cancel()
	r, err := w.provider.Await(ctx, n)
	require.NoError(w, err)
	return r
}

func (w *world) lastRequest() *request { return w.request(max(1, len(w.provider.Requests()))) }

// results returns the tool results that the model has seen in its latest request.
func (w *world) results() (texts []string) {
	for _, message := range w.lastRequest().Messages {
		if message.Role == "tool" {
			texts = append(texts, message.Text)
		}
	}
	return texts
}

// turns lists how far into its conversation each request was, which shows any that was repeated.
func (w *world) turns() (turns []int) {
	for _, r := range w.provider.Requests() {
		turns = append(turns, r.Turn)
	}
	return turns
}

// neverShown checks that a value reached neither the model nor any file of Halter's.
func (w *world) neverShown(value string) {
	w.Helper()
	for _, r := range w.provider.Requests() {
		assert.NotContains(w, string(r.Body), value)
	}
	assert.Empty(w, w.Shell(fmt.Sprintf(`grep -rlsF -e %q "$HALTER_HOME" || true`, value)))
}

func (w *world) initRepository(dir string) {
	w.Write(filepath.Join(w.Home, ".gitconfig"), "[user]\nname = Tester\nemail = tester@example.com\n[init]\ndefaultBranch = main\n")
	w.Write(filepath.Join(dir, "src/file"), "one\n")
	w.Shell("cd " + dir + "; git init -q; git add .; git commit -qm first")
}

func await[T any](w *world, events <-chan T) T {
	w.Helper()
	select {
	case event := <-events:
		return event
	case <-time.After(halterbin.Patience):
		require.FailNow(w, "what the test waits for did not happen")
		panic("unreachable")
	}
}

// bell is a server that jailed commands call, so that the test knows where they are and how often they ran.
type bell struct {
	// address is what --allow-host must name.
	address string
	// rung delivers a function that lets the held command go on.
	rung chan func()

	mu    sync.Mutex
	names []string
}

func (w *world) newBell() *bell {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(w, err)
	w.Cleanup(func() { listener.Close() })
	b := &bell{address: listener.Addr().String(), rung: make(chan func(), 16)}
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go b.answer(conn)
		}
	}()
	return b
}

func (b *bell) answer(conn net.Conn) {
	defer conn.Close()
	line, _ := bufio.NewReader(conn).ReadString('\n')
	name, holds := strings.CutPrefix(strings.TrimSpace(line), "hold ")
	b.mu.Lock()
	b.names = append(b.names, name)
	b.mu.Unlock()
	if holds {
		b.rung <- func() { fmt.Fprintln(conn) }
	} else {
		fmt.Fprintln(conn)
	}
	_, _ = io.Copy(io.Discard, conn)
}

// ring is a command that is counted under name.
func (b *bell) ring(name string) string {
	return fmt.Sprintf("{ echo %s >&3 && read -r <&3; } 3<>/dev/tcp/%s", name, strings.Replace(b.address, ":", "/", 1))
}

// hold is like ring, but the command then waits for the test.
func (b *bell) hold(name string) string { return b.ring("hold " + name) }

func (b *bell) heard() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return append([]string{}, b.names...)
}

// marker is a name for processes that no other test uses.
func (w *world) marker() string { return filepath.Base(filepath.Dir(w.Home)) + "-straggler" }

// stragglers is a command that leaves two processes behind, one in a session of its own.
func (w *world) stragglers() string {
	start := fmt.Sprintf(`bash -c 'echo; exec -a %s sleep 300'`, w.marker())
	return fmt.Sprintf("read -r < <(%s); read -r < <(setsid %[1]s)", start)
}

// survivors counts the processes that have the marker in their command line.
func (w *world) survivors() (count int) {
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	require.NoError(w, err)
	for _, file := range files {
		if line, _ := os.ReadFile(file); strings.Contains(string(line), w.marker()) {
			count++
		}
	}
	return count
}

func paths(run halter.Run) (names []string) {
	for _, change := range run.Changes {
		names = append(names, change.Path)
	}
	return names
}
