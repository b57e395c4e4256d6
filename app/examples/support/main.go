// Command support is a worked example of Halter inside a service: a support
// agent with no workspace, whose refunds wait for a person. Stop it while one
// waits, start it again and approve it: the refund is made once.
//
// It listens on loopback and checks no credentials. A real service takes the
// customer from its own session, and lets only staff reach the approvals.
package main

import (
	"context"
	"errors"
	"flag"
	"log"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	halter "github.com/halter-run/halter/app"
)

func main() {
	options := halter.Options{Environ: os.Environ()}
	flag.StringVar(&options.Home, "home", "", "the folder for the service's state")
	flag.StringVar(&options.Model, "model", "", "PROVIDER/NAME, or script/replies.jsonl")
	addr := flag.String("addr", "127.0.0.1:8080", "the address to listen on")
	flag.Parse()

	desk, err := openDesk(options, shop{refunds: os.Stdout})
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	server := &http.Server{Addr: *addr, Handler: desk.routes(), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err = server.ListenAndServe(); errors.Is(err, http.ErrServerClosed) {
		err = nil
	}
	if err := errors.Join(err, desk.Close()); err != nil {
		log.Fatal(err)
	}
}
