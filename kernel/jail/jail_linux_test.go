package jail

import (
	"bufio"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
	"pgregory.net/rapid"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

// interpret runs a filter as the kernel would.
func interpret(program []unix.SockFilter, arch, call uint32, arguments [6]uint32) uint32 {
	data := map[uint32]uint32{0: call, 4: arch}
	for i, argument := range arguments {
		data[16+8*uint32(i)] = argument
	}
	var loaded uint32
	for at := 0; ; at++ {
		step := program[at]
		holds := map[uint16]bool{unix.BPF_JEQ: loaded == step.K, unix.BPF_JGE: loaded >= step.K, unix.BPF_JSET: loaded&step.K != 0}
		switch class := step.Code & 7; {
		case class == unix.BPF_RET:
			return step.K
		case class == unix.BPF_LD:
			loaded = data[step.K]
		case holds[step.Code&^7]:
			at += int(step.Jt)
		default:
			at += int(step.Jf)
		}
	}
}

func TestAFilterGivesTheVerdictOfTheFirstRuleThatApplies(t *testing.T) {
	small := rapid.Uint32Range(0, 3)
	rapid.Check(t, func(t *rapid.T) {
		call, arguments := small.Draw(t, "call"), [6]uint32(rapid.SliceOfN(small, 6, 6).Draw(t, "arguments"))
		var rules []rule
		want := uint32(unix.SECCOMP_RET_ALLOW)
		for verdict := range rapid.Uint32Range(0, 8).Draw(t, "rules") {
			r := rule{call: small.Draw(t, "for"), verdict: verdict}
			applies := r.call == call
			for range small.Draw(t, "conditions") {
				i, value, kind := small.Draw(t, "argument"), small.Draw(t, "value"), rapid.IntRange(0, 2).Draw(t, "kind")
				r.when = append(r.when, []condition{is(i, value), isNot(i, value), hasAny(i, value)}[kind])
				applies = applies && []bool{arguments[i] == value, arguments[i] != value, arguments[i]&value != 0}[kind]
			}
			if rules = append(rules, r); applies {
				want = min(want, verdict)
			}
		}
		program := assemble(rules)
		require.Equal(t, want, interpret(program, auditArch, call, arguments))
		require.Equal(t, fail(unix.ENOSYS), interpret(program, unix.AUDIT_ARCH_I386, call, arguments))
		require.Equal(t, fail(unix.ENOSYS), interpret(program, auditArch, call|0x40000000, arguments))
	})
}

func TestAnOlderLandlockLosesTheSocketsThatItCannotJudge(t *testing.T) {
	socket := func(abi int, family, kind uint32) uint32 {
		return interpret(assemble(hostRules(abi)), auditArch, unix.SYS_SOCKET, [6]uint32{family, kind | unix.SOCK_CLOEXEC})
	}
	denied := fail(unix.EPERM)
	assert.Equal(t, denied, socket(abiTCP-1, unix.AF_INET, unix.SOCK_STREAM))
	assert.EqualValues(t, unix.SECCOMP_RET_USER_NOTIF, socket(abiTCP, unix.AF_INET6, unix.SOCK_STREAM))
	assert.Equal(t, denied, socket(abiUnixSockets, unix.AF_INET, unix.SOCK_DGRAM))
	assert.Equal(t, denied, socket(abiUnixSockets-1, unix.AF_UNIX, unix.SOCK_STREAM))
	assert.EqualValues(t, unix.SECCOMP_RET_ALLOW, socket(abiUnixSockets, unix.AF_UNIX, unix.SOCK_STREAM))
}

func TestLandlockNamesThePromiseThatItWouldBreak(t *testing.T) {
	_, err := landlockGap(abiTruncate-1, false)
	require.ErrorIs(t, err, ErrUnavailable)
	gap := func(abi int, root bool) string {
		gap, err := landlockGap(abi, root)
		require.NoError(t, err)
		return gap
	}
	assert.Contains(t, gap(abiTruncate, false), "no network")
	assert.Contains(t, gap(abiScopes-1, false), "signal")
	assert.Contains(t, gap(abiScopes, true), "root")
	assert.Empty(t, gap(abiScopes, false))
}

func TestTheWireCarriesMoreFilesThanOneMessageHolds(t *testing.T) {
	ours, theirs, err := socketPair()
	require.NoError(t, err)
	sender, err := newWire(ours)
	require.NoError(t, err)
	defer sender.Close()
	receiver, err := newWire(theirs)
	require.NoError(t, err)
	defer receiver.Close()

	files := make([]*os.File, filesPerMessage+60)
	for i := range files {
		files[i] = os.Stdin
	}
	long := ready{Error: strings.Repeat("x", 1<<20)}
	go func() { assert.NoError(t, send(sender, long, files...)) }()
	message, received, err := receive[ready](receiver)
	require.NoError(t, err)
	defer closeAll(received)
	assert.True(t, long == message)
	assert.Len(t, received, len(files))
}

func TestACommandLearnsThatItsJailIsGone(t *testing.T) {
	j, err := Start(t.Context(), None, nil, func() (Spec, error) { return Spec{Dir: t.TempDir()}, nil })
	require.NoError(t, err)
	defer j.Close()
	read, write, err := os.Pipe()
	require.NoError(t, err)
	defer closeAll([]*os.File{read, write})
	process, err := j.Spawn([]string{"/bin/sh", "-c", "echo started; sleep 60"}, nil, os.Stdin, write, write)
	require.NoError(t, err)
	_, err = bufio.NewReader(read).ReadString('\n')
	require.NoError(t, err)
	assert.True(t, j.Alive())

	j.Close()
	_, err = process.Wait()
	require.ErrorIs(t, err, ErrGone)
	assert.False(t, j.Alive())
}
