module github.com/halter-run/halter/loop/hooks

go 1.26.6

require github.com/halter-run/halter/contracts v0.0.0

require (
	cel.dev/cel-go v0.33.4 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	github.com/tetratelabs/wazero v1.12.0 // indirect
	golang.org/x/sys v0.47.0 // indirect
	mvdan.cc/sh/v3 v3.14.1 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/halter-run/halter/contracts => ../../contracts
