package campaign

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	halter "github.com/halter-run/halter/app"
	"github.com/halter-run/halter/tools/halterbin"
)

// orders make a copy of the test binary a worker, which unlike the command can have a short lease.
type orders struct {
	Name, Ledger string
	Options      halter.Options
}

func newOrders(name string, options halter.Options, l *ledger, provider string, lease time.Duration) orders {
	options.Lease, options.Enqueue = lease, true
	options.Model, options.Providers = "fake/main", map[string]halter.Provider{"fake": {API: "chat", BaseURL: provider}}
	return orders{name, l.address, options}
}

const ordersVariable = "CAMPAIGN_ORDERS"

const defaultLease = 15 * time.Second

// shortLease is for tests that wait for a lease to run out. The full campaign has the default one.
func shortLease() time.Duration { return sized(2*time.Second, defaultLease) }

// enter makes an entry in the ledger, under the worker's name.
func (o orders) enter(what string) error {
	response, err := http.Get("http://" + o.Ledger + "/" + o.Name + ":" + what)
	if err != nil {
		return err
	}
	return response.Body.Close()
}

// open gives a runtime with two tools: pay makes an entry, and refund does once it is approved.
func (o orders) open() (*halter.Runtime, error) {
	type arguments struct {
		What string `json:"what"`
	}
	enter := func(_ context.Context, _ halter.Call, in arguments) (string, error) { return "done", o.enter(in.What) }
	o.Options.Tools = []halter.Tool{halter.NewTool("pay", "Pay.", enter), halter.NewTool("refund", "Refund.", enter, halter.NeedsApproval)}
	return halter.Open(o.Options)
}

// work is a worker's whole life. It enters "ready", and "let-go" each time that it has done with a run.
func work(encoded string) error {
	var o orders
	if err := json.Unmarshal([]byte(encoded), &o); err != nil {
		return err
	}
	rt, err := o.open()
	if err != nil {
		return err
	}
	rt.Work(halter.WorkOptions{
		Driven: func(halter.Run) { _ = o.enter("let-go") },
		Failed: func(string, error) { _ = o.enter("let-go") },
	})
	if err := o.enter("ready"); err != nil {
		return err
	}
	_, err = io.Copy(io.Discard, os.Stdin) // it ends with the test's process, if not before
	return err
}

func startWorker(t *testing.T, u *halterbin.User, o orders) *os.Process {
	encoded, err := json.Marshal(o)
	require.NoError(t, err)
	self, err := os.Executable()
	require.NoError(t, err)
	command := u.Command(self)
	command.Env = append([]string{ordersVariable + "=" + string(encoded)}, command.Env...)
	_, err = command.StdinPipe()
	require.NoError(t, err)
	u.StartCommand(command)
	return command.Process
}

func openRuntime(t *testing.T, o orders) *halter.Runtime {
	rt, err := o.open()
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, rt.Close()) })
	return rt
}
