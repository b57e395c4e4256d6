// Command floor is the benchmark's contestant with nothing but net/http.
package main

import (
	"context"

	"github.com/halter-run/halter/tools/bench/contestant"
)

func main() {
	contestant.Main(func(setup contestant.Setup) (contestant.Agent, error) {
		return func(ctx context.Context) (string, error) {
			return contestant.BareLoop(setup.URL, func(call func(context.Context) (contestant.Message, error)) (contestant.Message, error) {
				return call(ctx)
			})
		}, nil
	})
}
