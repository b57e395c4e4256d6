package sandbox

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/jail"
)

func TestHomeAndKeysAreOutOfSight(t *testing.T) {
	confined(t, func(f *fixture) {
		f.Env = []string{"PASSED=in"}
		secrets := []string{
			f.write("../.ssh/id_ed25519", "planted"), f.write("../.local/state/halter/journal", "planted"),
			f.write("../../elsewhere/file", "planted"), f.write("sub/.env", "planted"), "sub/.env",
		}
		box := f.open()
		for _, path := range secrets {
			f.fails(box, fmt.Sprintf("cat %q", path))
		}
		output := f.exec(box, "env; cat /proc/$PPID/environ /proc/$PPID/root/"+secrets[0]).Output
		f.fails(box, fmt.Sprintf("cat /proc/%d/environ", os.Getpid()))
		assert.Contains(f, output, "PASSED=in")
		assert.NotContains(f, output, "planted")
		assert.True(f, box.Hidden("sub/.env"))
	})
}

func TestStateStaysHiddenInsideWhatIsShown(t *testing.T) {
	confined(t, func(f *fixture) {
		shown, private := f.write("../docs/readme", "shown"), f.write("../docs/private", "planted")
		inShown, inWorkspace := f.write("../docs/state/journal", "planted"), f.write("state[1]/journal", "planted")
		f.State = append(f.State, filepath.Dir(inShown), filepath.Dir(inWorkspace))
		f.Read, f.Hide = []string{"~/docs", inShown}, []string{private, "*.pem"}
		f.write("key.pem", "planted")
		box := f.open()
		assert.Equal(f, "shown", f.passes(box, fmt.Sprintf("cat %q", shown)))
		output := f.fails(box, fmt.Sprintf("cat %q %q %q 'state[1]/journal' key.pem", private, inShown, inWorkspace))
		assert.NotContains(f, output, "planted")
	})
}

func TestReadingTheWholeHomeStillHidesTheState(t *testing.T) {
	confined(t, func(f *fixture) {
		f.Read = []string{f.home}
		notes, journal := f.write("../notes", "shown"), f.write("../.local/state/halter/journal", "planted")
		env := f.write(".env", "planted")
		box := f.open()
		assert.Equal(f, "shown", f.passes(box, "cat "+notes+"; touch new"))
		assert.NotContains(f, f.fails(box, fmt.Sprintf("cat %q %q", journal, env)), "planted")
	})
}

func TestAMissingReadPathIsRefusedByName(t *testing.T) {
	f := newFixture(t, None)
	f.Read = []string{"../typo"}
	_, err := f.open().Exec(t.Context(), Command{Script: "true"})
	assert.ErrorContains(t, err, filepath.Join(f.home, "typo")+" to commands (no such file or directory): correct --read")
}

func TestNothingOutsideTheStageChanges(t *testing.T) {
	confined(t, func(f *fixture) {
		f.write("file", "original")
		shown := f.write("../docs/readme", "shown")
		f.Read = []string{filepath.Dir(shown)}
		listing := fmt.Sprintf("find . %q -printf '%%p %%m %%s %%T@\n' | sort", f.Read[0])
		before := f.onHost(listing)
		box := f.open()
		for _, change := range []string{"echo x >>", "rm -f", "chmod 600", "touch -d 2001-01-01", "truncate -s 0"} {
			f.fails(box, change+" "+shown)
		}
		f.fails(box, "ln -s "+shown+" link; chmod 600 link")
		f.exec(box, "echo x >"+f.home+"/new; echo x >"+f.root+"/new")
		assert.Equal(f, "700 978307200\n", f.passes(box, "echo x >file; chmod 700 file; touch -d @978307200 file; stat -c '%a %Y' file"))
		f.passes(box, "mkdir -p a/b; cp -a file a/b; tar cf - a | tar xf - -C $TMPDIR; test -x $TMPDIR/a/b/file; mv a/b/file a")
		require.NoError(f, box.Close())
		assert.Equal(f, before, f.onHost(listing))
		assert.NoFileExists(f, f.home+"/new")
		assert.NoFileExists(f, f.root+"/new")
	})
}

func TestCommandsHoldNoPrivileges(t *testing.T) {
	confined(t, func(f *fixture) {
		bystander := exec.Command("sleep", "60")
		require.NoError(f, bystander.Start())
		defer func() { _, _ = bystander.Process.Kill(), bystander.Wait() }()
		box := f.open()
		status := f.passes(box, "cat /proc/self/status")
		for _, line := range []string{"CapPrm:\t0000000000000000", "CapAmb:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2"} {
			assert.Contains(f, status, line)
		}
		assert.Equal(f, "0\n1\n2\n3\n", f.passes(box, "ls /proc/self/fd"), "the last is the listing's own")
		f.fails(box, "unshare --user true")
		f.fails(box, "test -r /etc/shadow && true </etc/shadow")
		if gap, _ := jail.LandlockGap(); f.Isolation == Namespaces || !strings.Contains(gap, "signal") {
			f.fails(box, "kill -0 "+strconv.Itoa(bystander.Process.Pid))
		}
		f.exec(box, "kill $PPID; for thread in /proc/$PPID/task/*; do kill -9 ${thread##*/}; done")
		f.passes(box, "true")
	})
}

func greeter(t *testing.T, text string) (address string) {
	server := httptest.NewServer(greeting(text))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func greeting(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, text+" "+r.RequestURI) }
}

func TestTheHostsPortsAndSocketsAreOutOfReach(t *testing.T) {
	confined(t, func(f *fixture) {
		f.needs("curl")
		shown := filepath.Dir(f.write("../../s/readme", ""))
		f.Read = []string{shown}
		sockets := []string{"@" + f.root, filepath.Join(f.root, "u")}
		abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
		if f.Isolation == Landlock || errno == 0 && abi >= 9 { // An older kernel cannot close a socket in a shown folder.
			sockets = append(sockets, filepath.Join(shown, "u"))
		}
		box := f.open()
		f.fails(box, "curl -sS http://"+greeter(f.T, "host"))
		for _, name := range sockets {
			listener, err := net.Listen("unix", name)
			require.NoError(f, err)
			defer listener.Close()
			go func() { _ = http.Serve(listener, greeting("host")) }()
			option := "--abstract-unix-socket " + name[1:]
			if name[0] != '@' {
				require.NoError(f, os.Chmod(name, 0o777))
				option = "--unix-socket " + name
			}
			f.onHost("curl -sS " + option + " http://localhost")
			f.fails(box, "curl -sS "+option+" http://localhost")
		}
	})
}

func TestCommandsMayServeOnTheirOwnLoopback(t *testing.T) {
	confined(t, func(f *fixture) {
		f.needs("python3")
		f.needs("node")
		box := f.open()
		f.passes(box, `python3 -c '
import socket
for host in "localhost", "":
    with socket.create_server((host, 0)) as server:
        address = ("localhost", server.getsockname()[1])
        socket.create_connection(address).send(b"x")
        assert server.accept()[0].recv(1) == b"x"
    assert socket.socket().connect_ex(address) != 0, "a closed server still answers"
'`)
		assert.Equal(f, "own\n", f.passes(box, `node -e '
const server = require("http").createServer((_, reply) => reply.end("own")).listen(0, async () => {
  console.log(await (await fetch("http://localhost:" + server.address().port)).text())
  process.exit()
})'`))
	})
}

func TestAServerOfTheSamePortDoesNotOpenTheHosts(t *testing.T) {
	confined(t, func(f *fixture) {
		f.needs("python3")
		_, port, _ := strings.Cut(greeter(f.T, "host"), ":")
		assert.Contains(f, f.fails(f.open(), `python3 -c '
import socket
server = socket.create_server(("127.0.0.2", `+port+`))
socket.create_connection(("127.0.0.1", `+port+`))'`), "ConnectionRefusedError")
	})
}

func TestNamespacesHaveSharedMemoryTerminalsAndSockets(t *testing.T) {
	f := fixtureIn(t, Namespaces)
	f.needs("python3")
	f.passes(f.open(), `python3 -c '
import multiprocessing, os, socket
multiprocessing.Lock(), os.openpty()
server = socket.create_server("/tmp/socket", family=socket.AF_UNIX)
socket.socket(socket.AF_UNIX).connect("/tmp/socket")
'`)
}

func TestOnlyTheProxyAndForwardedPortsLeadOut(t *testing.T) {
	confined(t, func(f *fixture) {
		f.needs("curl")
		granted, other := greeter(f.T, "granted"), greeter(f.T, "other")
		f.Forward = []string{granted, strings.Replace(granted, "127.0.0.1", "localhost", 1)}
		stopped := make(chan struct{})
		f.Proxy = func(listener net.Listener) {
			_ = http.Serve(listener, greeting("proxy"))
			close(stopped)
		}
		box := f.open()
		assert.Equal(f, "granted /a", f.passes(box, "curl -sS http://"+granted+"/a"))
		assert.Equal(f, "proxy http://"+other+"/b", f.passes(box, "curl -sS --noproxy '' http://"+other+"/b"))
		f.fails(box, "curl -sS http://"+other)
		require.NoError(f, box.Close())
		<-stopped
	})
}

func TestOnlyLoopbackPortsCanBeForwarded(t *testing.T) {
	for _, address := range []string{"example.com:80", "192.0.2.1:80", "localhost", "127.0.0.1:0"} {
		_, err := Config{Forward: []string{address}}.network()
		assert.ErrorContains(t, err, "give a loopback address with its port", address)
	}
}

func TestMemoryAndFilesAreLimited(t *testing.T) {
	confined(t, func(f *fixture) {
		f.Limits = Limits{Memory: 1 << 20, FileSize: 1 << 20}
		box := f.open()
		f.passes(box, "dd if=/dev/zero of=/dev/null bs=8M count=1; head -c 1M /dev/zero >file")
		assert.Contains(f, f.fails(box, "dd if=/dev/zero of=/dev/null bs=1G count=1"), "memory exhausted")
		f.fails(box, "head -c 2M /dev/zero >file")
		f.fails(box, "ulimit -f unlimited")
	})
}

func TestProcessesAreLimited(t *testing.T) {
	f := fixtureIn(t, Namespaces)
	f.Limits.Processes = 10
	box := f.open()
	const startMany = "sh -c 'for i in $(seq %d); do sleep 20 & done'"
	f.passes(box, fmt.Sprintf(startMany, 5))
	assert.Contains(t, f.fails(box, fmt.Sprintf(startMany, 40)), "fork")

	var err error
	for i := 0; err == nil && i < 40; i++ {
		var process *Process
		if process, err = box.Start(t.Context(), Command{Argv: []string{"sleep", "20"}}); err == nil {
			defer process.Close()
		}
	}
	require.ErrorContains(t, err, "used up the limit on processes")
	f.passes(box, fmt.Sprintf(startMany, 5))
}

func TestUnworkableLimitsAreRefused(t *testing.T) {
	for _, limits := range []Limits{{Memory: -1}, {FileSize: -1}, {Processes: -1}} {
		_, err := RunScratch(t.Context(), Config{Isolation: None, Limits: limits}, Command{Script: "true"})
		assert.ErrorContains(t, err, "[sandbox]")
	}
}

func TestWithoutNamespacesAutoKeepsItsPromisesOrRefuses(t *testing.T) {
	if !withoutNamespaces(t) {
		return
	}
	refusal := func(f *fixture) string {
		box := f.open()
		require.NoError(t, box.WithFiles(t.Context(), func(root *os.Root) error { return root.WriteFile("staged", nil, 0o644) }))
		assert.NoFileExists(t, filepath.Join(f.Workspace, "staged"))
		_, err := box.Exec(t.Context(), Command{Script: "true"})
		var failure *contracts.Failure
		require.ErrorAs(t, err, &failure)
		assert.Equal(t, contracts.CapabilityDenied, failure.Kind)
		assert.Contains(t, failure.Message, "sysctl user.max_user_namespaces")
		assert.Empty(t, box.Tier())
		return failure.Message
	}
	gap, err := jail.LandlockGap()
	if message := refusal(newFixture(t, Namespaces)); err != nil {
		assert.Contains(t, message, "--isolation none")
		return
	}
	assert.Contains(t, refusal(newFixture(t, Namespaces)), "--isolation landlock")
	f := newFixture(t, Auto)
	if gap != "" {
		assert.Contains(t, refusal(f), gap)
		f.Isolation = Landlock
	}
	f.needs("curl")
	f.needs("git")
	f.Forward = []string{greeter(t, "dependency")}
	box := f.open()
	f.passes(box, "curl -sSo fetched http://"+f.Forward[0]+"; git init -q; git add .; git commit -qm job")
	assert.Equal(t, Landlock, box.Tier())
	assert.Contains(t, f.changed(box), "fetched")
}

func TestCommandsCannotInspectAProcessWithVariablesOfItsOwn(t *testing.T) {
	confined(t, func(f *fixture) {
		box := f.open()
		server, err := box.Start(f.Context(), Command{Script: "echo $$; cat", Env: []string{"TOKEN=planted"}})
		require.NoError(f, err)
		var pid int
		_, err = fmt.Fscanln(server.Stdout, &pid)
		require.NoError(f, err)
		for _, entry := range []string{"environ", "mem", "fd/1"} {
			assert.Contains(f, f.fails(box, fmt.Sprintf(": </proc/%d/%s", pid, entry)), "Permission denied")
		}
		require.NoError(f, server.Close())
		result, err := server.Wait()
		require.NoError(f, err)
		assert.Equal(f, 128+9, result.ExitCode)
	})
}
