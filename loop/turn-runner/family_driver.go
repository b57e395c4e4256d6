package turnrunner

import (
	"github.com/halter-run/halter/contracts"
	agentloop "github.com/halter-run/halter/loop/agent-loop"
)

// familyDriver runs a family on the one executor.
type familyDriver struct{ *agentloop.Family }

func (d familyDriver) Drive(host contracts.Host) contracts.Exit {
	return agentloop.Execute(d.Family, host)
}
