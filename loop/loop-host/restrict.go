package loophost

import (
	"context"

	"github.com/halter-run/halter/contracts"
	"github.com/halter-run/halter/kernel/tool"
)

const restrictToolName = "restrict"

func restrictTool(restrict func(contracts.OwnRule) error) tool.Tool {
	return tool.Typed(restrictToolName, wording(restrictToolName), tool.Idempotent, func(_ context.Context, _ tool.Call, rule contracts.OwnRule) (tool.Result, error) {
		if err := restrict(rule); err != nil {
			return tool.Result{}, contracts.Failf(contracts.InvalidCall, "%v", err)
		}
		return tool.Result{Text: wording("restricted")}, nil
	})
}
