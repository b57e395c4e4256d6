package acp

import (
	"context"
	"errors"
	"fmt"

	sdk "github.com/coder/acp-go-sdk"

	halter "github.com/halter-run/halter/app"
)

const (
	allowOnce   = "allow"
	allowAlways = "always"
	reject      = "reject"
)

func isApproval(gate halter.Gate) bool { return gate.Tool != "" }

// settle asks about each call that waits, and sets the run going again.
func (s *session) settle(ctx context.Context, run halter.Run) error {
	for _, gate := range run.Gates {
		if !isApproval(gate) {
			continue
		}
		if err := s.ask(ctx, gate); err != nil && !errors.Is(err, halter.ErrConflict) { // it may have been answered elsewhere
			return err
		}
	}
	return s.resume()
}

func (s *session) ask(ctx context.Context, gate halter.Gate) error {
	options := []sdk.PermissionOption{{OptionId: allowOnce, Kind: sdk.PermissionOptionKindAllowOnce, Name: "Allow once"}}
	if !gate.Insisted {
		options = append(options, sdk.PermissionOption{OptionId: allowAlways, Kind: sdk.PermissionOptionKindAllowAlways, Name: fmt.Sprintf("Always: add %q to config.toml", gate.Always())})
	}
	options = append(options, sdk.PermissionOption{OptionId: reject, Kind: sdk.PermissionOptionKindRejectOnce, Name: "Refuse"})

	call := s.describe(gate.Tool, string(gate.Arguments))
	response, err := s.agent.client.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: s.id, Options: options,
		ToolCall: sdk.ToolCallUpdate{
			ToolCallId: s.relay.gated[gate.ID], Title: sdk.PatchSet(call.title), Kind: sdk.PatchSet(call.kind), RawInput: sdk.PatchSet(call.input),
			Content: sdk.PatchSet(append(call.content, sdk.ToolContent(sdk.TextBlock(fenced(gate.Reason))))),
		},
	})
	switch selected := response.Outcome.Selected; {
	case err != nil:
	case selected == nil:
		err = context.Canceled
	case selected.OptionId == allowAlways && !gate.Insisted:
		if err = s.host.Remember(gate.Always()); err == nil {
			_, err = s.host.Current().Approve(gate.ID)
		}
	case selected.OptionId == allowOnce:
		_, err = s.host.Current().Approve(gate.ID)
	default:
		_, err = s.host.Current().Deny(gate.ID, "")
	}
	return err
}
