package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	halter "github.com/halter-run/halter/app"
)

// flushLimit is the longest that a collector can hold up the command's exit.
const flushLimit = time.Second

// telemetry sends spans to the collector that the standard OTEL_ variables
// name. Whatever goes wrong costs only spans, and one line at exit.
type telemetry struct {
	provider *sdktrace.TracerProvider
	trouble  atomic.Pointer[error] // the first
}

func (t *telemetry) note(err error) {
	if err != nil {
		t.trouble.CompareAndSwap(nil, &err)
	}
}

// configure gives the options a provider, if the environment asks for one.
func (t *telemetry) configure(options *halter.Options) {
	if t.provider == nil {
		collector, err := collectorFromEnv()
		if t.note(err); collector == nil {
			return
		}
		otel.SetErrorHandler(otel.ErrorHandlerFunc(t.note))
		service, err := resource.New(context.Background(),
			resource.WithAttributes(attribute.String("service.name", "halter")), resource.WithTelemetrySDK(), resource.WithFromEnv())
		t.note(err)
		t.provider = sdktrace.NewTracerProvider(sdktrace.WithResource(service), sdktrace.WithBatcher(otlptrace.NewUnstarted(collector)))
	}
	options.TracerProvider = t.provider
}

func (t *telemetry) flush(warnings *stream) {
	if t.provider != nil {
		ctx, cancel := context.WithTimeout(context.Background(), flushLimit)
		defer cancel()
		if t.provider.Shutdown(ctx) != nil {
			t.note(fmt.Errorf("the collector did not answer within %v", flushLimit))
		}
	}
	if err := t.trouble.Load(); err != nil {
		warnings.say(yellow, "tracing: %v", *err)
	}
}

// collector takes OTLP over HTTP. OpenTelemetry's own client for that links
// gRPC, which every start of the command and of a jail would pay for.
type collector struct {
	url    string
	header http.Header
}

// collectorFromEnv returns nil if tracing is off.
func collectorFromEnv() (*collector, error) {
	setting := func(name string) string {
		return cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_"+name), os.Getenv("OTEL_EXPORTER_OTLP_"+name))
	}
	exporter := os.Getenv("OTEL_TRACES_EXPORTER")
	switch {
	case strings.EqualFold(os.Getenv("OTEL_SDK_DISABLED"), "true"), exporter == "none", exporter == "" && setting("ENDPOINT") == "":
		return nil, nil
	case exporter != "" && !strings.Contains(exporter, "otlp"):
		return nil, fmt.Errorf("no spans were sent: OTEL_TRACES_EXPORTER must be otlp or none, not %.40q", exporter)
	case setting("PROTOCOL") == "grpc":
		return nil, errors.New("no spans were sent: set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf, and name the collector's HTTP port")
	}
	base := strings.TrimRight(cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_ENDPOINT"), "http://localhost:4318"), "/")
	c := &collector{url: cmp.Or(os.Getenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"), base+"/v1/traces"), header: http.Header{}}
	for pair := range strings.SplitSeq(setting("HEADERS"), ",") {
		if strings.TrimSpace(pair) == "" {
			continue
		}
		name, escaped, found := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		if !found || err != nil {
			return nil, errors.New("no spans were sent: OTEL_EXPORTER_OTLP_HEADERS takes NAME=VALUE pairs, URL-encoded, with commas between")
		}
		c.header.Add(strings.TrimSpace(name), strings.TrimSpace(value))
	}
	c.header.Set("Content-Type", "application/x-protobuf")
	return c, nil
}

// Start implements otlptrace.Client.
func (*collector) Start(context.Context) error { return nil }

// Stop implements otlptrace.Client.
func (*collector) Stop(context.Context) error { return nil }

// UploadTraces implements otlptrace.Client.
func (c *collector) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // on the wire, an export request
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header = c.header
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("the collector answered %s", response.Status)
	}
	return nil
}
