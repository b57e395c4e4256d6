package hooktest

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
)

const example = "../../loop/hooks/example/cards"

var (
	testGuest  = builder("guest.wasm", "./testdata/guest", "GOOS=wasip1", "GOARCH=wasm")
	cardsGuest = builder("cards.wasm", example, "GOOS=wasip1", "GOARCH=wasm")
)

func (w *world) install(name string, files map[string]string) {
	_, err := halter.InstallHooks(w.options, name, filepath.Join(folder(w.t, files), "hooks.toml"))
	require.NoError(w.t, err)
	w.restart()
}

func TestAGuestThatMisbehavesFailsClosedForItsRun(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	install := func(settings string) {
		w.install("g", map[string]string{"g.wasm": read(t, testGuest(t)), "hooks.toml": "[[hooks]]\nname = 'g'\nwasm = 'g.wasm'\n" + settings})
	}
	failsClosed := func(what, want string) {
		w.ran = nil
		w.completes(pay("a"), pay(what), pay("b"))
		assert.Contains(t, w.told("tool")[2], want)
		w.completes(pay("next"))
		assert.Equal(t, []string{"a", "next"}, w.ran, what)
	}
	install("timeout = '2s'")
	failsClosed("loop", "took over 2s")

	install("timeout = '30s'")
	failsClosed("grow", "out of memory")
	failsClosed("crash", "boom")
	failsClosed("babble", "not an answer")
	failsClosed("allow", "none of pass, ask and deny")
	failsClosed("promote", `unknown field "class"`)
	w.completes(pay("look around"))
	assert.Regexp(t, `(?s)untrusted.*files false false, variables 0`, w.told("tool")[0])

	install("observe = true")
	trail := w.trail(w.completes(pay("look around"), pay("crash")))
	assert.Equal(t, []string{"paid look around", "paid crash"}, w.told("tool"), "an observer has no say")
	assert.True(t, trail[len(trail)-1].Broken)
}

func (w *world) installExample() {
	w.install("cards", map[string]string{"cards.wasm": read(w.t, cardsGuest(w.t)), "hooks.toml": read(w.t, example+"/hooks.toml")})
}

func TestTheExampleGuest(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.installExample()
	w.completes(pay("4242 4242 4242 4242"), pay("4242 4242 4242 4241"), `pay {"what":"\u0034242424242424242"}`, `pay {"what":"4242\u002d4242-4242-4242"}`)
	assert.Equal(t, []string{"4242 4242 4242 4241"}, w.ran)
	assert.Contains(t, w.told("tool")[0], "the call holds a card number")

	request := task(`read_file {"path":"orders.csv"}`)
	request.Tools, request.Workspace = []string{"read_file"}, &halter.Workspace{Dir: folder(t, map[string]string{"orders.csv": "ann,4242424242424242\n"})}
	w.ends(halter.Completed, request)
	assert.Contains(t, w.told("tool")[0], "ann,[redacted]")
}

func TestWhatIsNoGuestIsNotInstalled(t *testing.T) {
	w := newWorld(t)
	for code, want := range map[string]string{"text": "not a usable WASM module", "\x00asm\x01\x00\x00\x00": "exports no _start"} {
		dir := folder(t, map[string]string{"g.wasm": code, "hooks.toml": "[[hooks]]\nname = 'g'\nwasm = 'g.wasm'"})
		_, err := halter.InstallHooks(w.options, "g", filepath.Join(dir, "hooks.toml"))
		assert.ErrorContains(t, err, want)
		assert.NoDirExists(t, filepath.Join(w.options.ConfigDir, "hooks", "g"))
	}
}
