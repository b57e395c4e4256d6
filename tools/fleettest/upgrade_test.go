package fleettest

import (
	"context"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	fake "github.com/halter-run/halter/tools/fakeprovider"
)

type order struct {
	ID int `json:"id"`
}

// shop opens a home with the tools of the parked run, and adds their calls to called.
func shop(t *testing.T, home, provider string, called *[]string) *halter.Runtime {
	tool := func(name string, traits ...halter.Trait) halter.Tool {
		return halter.NewTool(name, "Acts on an order.", func(context.Context, halter.Call, order) (string, error) {
			*called = append(*called, name)
			return name + " succeeded", nil
		}, traits...)
	}
	rt, err := halter.Open(halter.Options{
		Home: home, Model: "openai/fake", Environ: []string{"OPENAI_BASE_URL=" + provider},
		Tools: []halter.Tool{tool("reserve"), tool("refund", halter.NeedsApproval)},
	})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, rt.Close()) })
	return rt
}

// The journal in testdata is never made again: every later version has to finish its run.
func TestARunParkedByTheFirstVersionIsFinished(t *testing.T) {
	model := fake.Start(fake.Config{Reply: func(*fake.Request) fake.Reply { return fake.Text("Refunded.") }})
	defer model.Close()
	home := t.TempDir()
	require.NoError(t, os.CopyFS(home, os.DirFS("testdata/parked")))
	var called []string
	rt := shop(t, home, model.URL, &called)

	runs, err := rt.Gated()
	require.NoError(t, err)
	require.Len(t, runs, 1)
	_, err = rt.Approve(runs[0].Gates[0].ID)
	require.NoError(t, err)
	run, err := rt.Wait(t.Context(), runs[0].ID)
	require.NoError(t, err)

	require.Equal(t, halter.Completed, run.Status, "%v", run.Error)
	assert.Equal(t, "Refunded.", run.Answer)
	assert.Equal(t, []string{"refund"}, called, "only the approved call is made")
	require.Len(t, model.Requests(), 1)
	assert.Contains(t, string(model.Requests()[0].Body), "reserve succeeded")
}
