// Command fakeprovider serves a model that calls one tool a number of times and
// then answers. It prints its base address, and runs until it is interrupted.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"

	"github.com/halter-run/halter/tools/fakeprovider"
)

func main() {
	var config fakeprovider.Config
	calls := flag.Int("calls", 0, "how many tool calls come before the answer")
	tool := flag.String("tool", "shell", "the tool to call")
	arguments := flag.String("arguments", `{"command":"echo {turn}"}`, "its arguments, in which {turn} is the turn's number")
	answer := flag.String("answer", "Done.", "the final text")
	flag.StringVar(&config.Key, "key", "", "the API key to require")
	flag.BoolVar(&config.Fast, "fast", false, "neither decode, check nor keep requests")
	flag.Parse()

	config.Reply = func(request *fakeprovider.Request) fakeprovider.Reply {
		if request.Turn >= *calls {
			return fakeprovider.Text(*answer)
		}
		return fakeprovider.Calling(*tool, strings.ReplaceAll(*arguments, "{turn}", strconv.Itoa(request.Turn+1)))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := fakeprovider.Start(config)
	defer server.Close()
	fmt.Println(server.URL)
	<-ctx.Done()
}
