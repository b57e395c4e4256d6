module github.com/halter-run/halter/tools

go 1.26.6

require github.com/halter-run/halter/app v0.0.0

replace github.com/halter-run/halter/app => ../app

require github.com/halter-run/halter/contracts v0.0.0

replace github.com/halter-run/halter/contracts => ../contracts

require github.com/halter-run/halter/kernel v0.0.0

replace github.com/halter-run/halter/kernel => ../kernel

require github.com/halter-run/halter/loop/agent-loop v0.0.0

replace github.com/halter-run/halter/loop/agent-loop => ../loop/agent-loop

require github.com/halter-run/halter/loop/hooks v0.0.0

replace github.com/halter-run/halter/loop/hooks => ../loop/hooks

require github.com/halter-run/halter/loop/loop-host v0.0.0

replace github.com/halter-run/halter/loop/loop-host => ../loop/loop-host

require github.com/halter-run/halter/loop/turn-runner v0.0.0

replace github.com/halter-run/halter/loop/turn-runner => ../loop/turn-runner

require (
	github.com/halter-run/halter/loop/zio v0.0.0
	github.com/stretchr/testify v1.12.1
)

require (
	charm.land/catwalk v0.52.1 // indirect
	github.com/BurntSushi/toml v1.6.0 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/charmbracelet/x/etag v0.2.0 // indirect
	github.com/chromedp/cdproto v0.160.1 // indirect
	github.com/chromedp/chromedp v0.24.0 // indirect
	github.com/coder/acp-go-sdk v0.20.0 // indirect
	github.com/go-json-experiment/json v0.0.0-20260213210345-44df1a37e875 // indirect
	github.com/go-logr/logr v1.4.4 // indirect
	github.com/go-logr/stdr v1.2.2 // indirect
	github.com/google/uuid v1.6.0 // indirect
	github.com/tmaxmax/go-sse v0.12.0 // indirect
	go.opentelemetry.io/auto/sdk v1.2.2 // indirect
	go.opentelemetry.io/otel v1.48.0 // indirect
	go.opentelemetry.io/otel/exporters/otlp/otlptrace v1.48.0 // indirect
	go.opentelemetry.io/otel/log v1.48.0 // indirect
	go.opentelemetry.io/otel/metric v1.48.0 // indirect
	go.opentelemetry.io/otel/sdk v1.48.0 // indirect
	go.opentelemetry.io/otel/trace v1.48.0 // indirect
	go.opentelemetry.io/proto/otlp v1.11.0 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/net v0.64.0 // indirect
	golang.org/x/sys v0.50.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)

replace github.com/halter-run/halter/loop/zio => ../loop/zio
