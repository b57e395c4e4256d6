package portchain

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/BurntSushi/toml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/contracts"
)

// inspector is a loop that only looks at its host.
type inspector struct{ chain chan []string }

func (inspector) Describe() string { return "inspector" }

func (i inspector) Drive(host contracts.Host) contracts.Exit {
	i.chain <- links(reflect.ValueOf(host))
	return contracts.ExitFor(contracts.Failf(contracts.LoopError, "nothing to do"))
}

// links names the type of host, and then of each host that it holds in a field.
// A link that held two would add both, so no declared chain would match.
func links(host reflect.Value) []string {
	for host.Kind() == reflect.Interface || host.Kind() == reflect.Pointer {
		host = host.Elem()
	}
	if !host.IsValid() {
		return nil
	}
	chain := []string{host.Type().PkgPath() + "." + host.Type().Name()}
	if host.Kind() == reflect.Struct {
		for field, value := range host.Fields() {
			if field.Type.Implements(reflect.TypeFor[contracts.Host]()) {
				chain = append(chain, links(value)...)
			}
		}
	}
	return chain
}

func TestTheDeclaredChainIsTheOneThatTheRunnerBuilds(t *testing.T) {
	wd, err := os.Getwd()
	require.NoError(t, err)
	var matrix struct {
		Prefix string
		Ports  struct{ Chain []string }
	}
	// Left uncleaned, the path starts inside this module, so Go's test cache watches the file.
	_, err = toml.DecodeFile(wd+"/../../archtests/matrix.toml", &matrix)
	require.NoError(t, err)

	script := filepath.Join(t.TempDir(), "model.jsonl")
	require.NoError(t, os.WriteFile(script, []byte(`{"text": "never asked for"}`), 0o644))
	loop := inspector{chain: make(chan []string, 1)}
	rt, err := halter.Open(halter.Options{Home: t.TempDir(), Drivers: map[string]contracts.Driver{"inspector": loop}})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, rt.Close()) })
	run, err := rt.Run(t.Context(), halter.Request{Task: "look", Model: "script/" + script, Loop: "inspector"})
	require.NoError(t, err)
	require.Len(t, loop.chain, 1, "the loop never ran: %+v", run)

	var built []string
	for _, link := range <-loop.chain {
		built = append(built, strings.TrimPrefix(link, matrix.Prefix+"/"))
	}
	assert.Equal(t, matrix.Ports.Chain, built, "[ports] chain in archtests/matrix.toml must list the links from the outermost to the base")
}
