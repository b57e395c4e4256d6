package main

import (
	"context"
	"fmt"
	"io"

	halter "github.com/halter-run/halter/app"
)

// shop stands for the systems that the service already has.
type shop struct {
	refunds io.Writer
}

type order struct {
	Customer string `json:"-"`
	Item     string `json:"item"`
	Cents    int    `json:"cents"`
}

var orders = map[string]order{"1042": {Customer: "acme", Item: "teapot", Cents: 2500}}

type orderNumber struct {
	Order string `json:"order" jsonschema:"the order's number"`
}

func (s shop) tools() []halter.Tool {
	return []halter.Tool{
		halter.NewTool("find_order", "Look up one of the customer's orders.", s.findOrder, halter.ReadOnly),
		halter.NewTool("refund", "Pay an order back in full.", s.refund, halter.NeedsApproval),
	}
}

// findOrder takes the customer from the scope, so no message can talk it into showing another's order.
func (shop) findOrder(_ context.Context, call halter.Call, in orderNumber) (order, error) {
	found, exists := orders[in.Order]
	if !exists || found.Customer != call.Scope {
		return order{}, fmt.Errorf("this customer has no order %q", in.Order)
	}
	return found, nil
}

// refund is called at most once for each approval, even across a crash.
func (s shop) refund(ctx context.Context, call halter.Call, in orderNumber) (string, error) {
	found, err := s.findOrder(ctx, call, in)
	if err != nil {
		return "", err
	}
	_, err = fmt.Fprintf(s.refunds, "refunded %d cents for order %s, reference %s\n", found.Cents, in.Order, call.Key)
	return "The refund is on its way.", err
}
