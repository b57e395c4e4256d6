module github.com/halter-run/halter/loop/turn-runner

go 1.26.6

require github.com/halter-run/halter/contracts v0.0.0

replace github.com/halter-run/halter/contracts => ../../contracts

require github.com/halter-run/halter/kernel v0.0.0

replace github.com/halter-run/halter/kernel => ../../kernel

require github.com/halter-run/halter/loop/agent-loop v0.0.0

replace github.com/halter-run/halter/loop/agent-loop => ../agent-loop

require github.com/halter-run/halter/loop/hooks v0.0.0

replace github.com/halter-run/halter/loop/hooks => ../hooks

require github.com/halter-run/halter/loop/loop-host v0.0.0

replace github.com/halter-run/halter/loop/loop-host => ../loop-host

require github.com/halter-run/halter/loop/zio v0.0.0

require (
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/go-logr/logr v1.4.4 // indirect
	github.com/go-logr/stdr v1.2.2 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	go.opentelemetry.io/auto/sdk v1.2.2 // indirect
	go.opentelemetry.io/otel v1.48.0 // indirect
	go.opentelemetry.io/otel/log v1.48.0 // indirect
	go.opentelemetry.io/otel/metric v1.48.0 // indirect
	go.opentelemetry.io/otel/trace v1.48.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/halter-run/halter/loop/zio => ../zio
