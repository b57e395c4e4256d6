module github.com/halter-run/halter/loop/agent-loop

go 1.26.6

require (
	github.com/halter-run/halter/contracts v0.0.0
	github.com/stretchr/testify v1.12.1
	pgregory.net/rapid v1.3.0
)

require go.yaml.in/yaml/v3 v3.0.5 // indirect

replace github.com/halter-run/halter/contracts => ../../contracts
