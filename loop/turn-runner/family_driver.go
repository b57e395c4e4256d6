package turnrunner

import (
	"github.com/halter-run/halter/contracts"
	agentloop "github.com/halter-run/halter/loop/agent-loop"
)

// Planned returns the driver that runs a family on the one executor.
func Planned(family *agentloop.Family) contracts.Driver { return plannedDriver{family} }

type plannedDriver struct{ *agentloop.Family }

func (d plannedDriver) Drive(host contracts.Host) contracts.Exit {
	return agentloop.Execute(d.Family, host)
}
