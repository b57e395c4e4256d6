module github.com/halter-run/halter/loop/loop-host

go 1.26.6

require github.com/halter-run/halter/contracts v0.0.0

replace github.com/halter-run/halter/contracts => ../../contracts

require github.com/halter-run/halter/kernel v0.0.0

require (
	charm.land/catwalk v0.52.1 // indirect
	github.com/charmbracelet/x/etag v0.2.0 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	github.com/tmaxmax/go-sse v0.12.0 // indirect
	go.yaml.in/yaml/v3 v3.0.6 // indirect
	golang.org/x/net v0.64.0 // indirect
	golang.org/x/text v0.44.0 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/halter-run/halter/kernel => ../../kernel
