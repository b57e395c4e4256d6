package scale

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/kernel/journal/pgtest"
	"github.com/halter-run/halter/tools/halterbin"
	"github.com/halter-run/halter/tools/servetest"
)

// home is a user whose journal is in one of the two databases.
type home struct {
	*halterbin.User
	// driver and source open that database.
	driver, source string
}

func onEachDatabase(b *testing.B, bench func(*testing.B, home)) {
	b.Run("sqlite", func(b *testing.B) {
		u := halterbin.New(b)
		bench(b, home{u, "sqlite", filepath.Join(u.HalterHome, "journal.db")})
	})
	b.Run("postgres", func(b *testing.B) {
		u, url := halterbin.New(b), pgtest.Start(b).URL
		u.Setenv("HALTER_DATABASE_URL", url)
		bench(b, home{u, "pgx", url})
	})
}

func scaled(b *testing.B, size int) int {
	factor, err := strconv.ParseFloat(cmp.Or(os.Getenv("HALTER_SCALE"), "1"), 64)
	require.NoError(b, err)
	return int(factor * float64(size))
}

func jsonLine(b *testing.B, value any) string {
	encoded, err := json.Marshal(value)
	require.NoError(b, err)
	return string(encoded) + "\n"
}

// measure runs a command that must succeed, reports on it, and returns its output. It goes
// through GNU time, since a direct child's peak memory would include this process's.
func (h home) measure(b *testing.B, args ...string) string {
	return h.measureProgram(b, halterbin.Path(b), args...)
}

func (h home) measureProgram(b *testing.B, program string, args ...string) string {
	if _, err := exec.LookPath("time"); err != nil {
		b.Skip(err)
	}
	report, output := filepath.Join(h.Home, "time"), filepath.Join(h.Home, "output")
	file, err := os.Create(output)
	require.NoError(b, err)
	defer file.Close()
	var stderr strings.Builder
	command := h.Command("time", append([]string{"-o", report, "-f", "%U %S %M", program}, args...)...)
	command.Stdout, command.Stderr = file, &stderr
	err = command.Run()
	b.StopTimer()
	defer b.StartTimer()
	require.NoError(b, err, "%.2000s", &stderr)
	var user, system, kib float64
	_, err = fmt.Sscan(h.Read(report), &user, &system, &kib)
	require.NoError(b, err)
	b.ReportMetric(1000*(user+system), "cpu-ms")
	b.ReportMetric(kib/1024, "peak-MiB")
	return h.Read(output)
}

// command is a benchmark of a command whose output must hold want.
func (h home) command(b *testing.B, name, want string, args ...string) {
	b.Run(name, func(b *testing.B) {
		var output string
		for range b.N {
			output = h.measure(b, args...)
		}
		b.StopTimer()
		require.True(b, strings.Contains(output, want), "no %q in %.2000s", want, output)
	})
}

// route is a benchmark of a server's first request, whose answer must hold want.
func (h home) route(b *testing.B, name, want, route string) {
	b.Run(name, func(b *testing.B) {
		for range b.N {
			h.serving(b, func(server *servetest.Server) {
				answer := server.Do(route, "").Is(http.StatusOK)
				require.True(b, strings.Contains(answer, want), "no %q in %.2000s", want, answer)
			})
		}
	})
}

// serving times use alone, and reports on the server that it is given.
func (h home) serving(b *testing.B, use func(*servetest.Server), flags ...string) {
	b.StopTimer()
	server := servetest.Start(b, h.User, flags...)
	defer server.Kill()
	cpu := func() float64 {
		return number(b, `(?m)^process_cpu_seconds_total (.+)`, server.Do("GET /metrics", "").Is(http.StatusOK))
	}
	before := cpu()
	b.StartTimer()
	use(server)
	b.StopTimer()
	b.ReportMetric(1000*(cpu()-before), "cpu-ms")
	b.ReportMetric(number(b, `VmHWM:\s*(\d+)`, h.Read(fmt.Sprintf("/proc/%d/status", server.Pid())))/1024, "peak-MiB")
}

func number(b *testing.B, pattern, text string) float64 {
	found := regexp.MustCompile(pattern).FindStringSubmatch(text)
	require.NotNil(b, found, pattern)
	value, err := strconv.ParseFloat(found[1], 64)
	require.NoError(b, err)
	return value
}

type fields = map[string]any

// script writes a model that makes each call in a turn of its own, and then answers. It returns the model's name.
func (h home) script(b *testing.B, name string, calls ...fields) string {
	var replies strings.Builder
	for _, call := range calls {
		replies.WriteString(jsonLine(b, fields{"text": "Looking.", "calls": []fields{call}}))
	}
	return "script/" + h.Write(name+".jsonl", replies.String()+`{"text": "Done."}`)
}
