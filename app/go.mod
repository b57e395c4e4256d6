module github.com/halter-run/halter/app

go 1.26.6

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

require github.com/halter-run/halter/loop/zio v0.0.0

require (
	github.com/BurntSushi/toml v1.6.0 // indirect
	github.com/agnivade/levenshtein v1.2.2 // indirect
	github.com/bmatcuk/doublestar/v4 v4.10.7 // indirect
	github.com/dustin/go-humanize v1.1.0 // indirect
	github.com/stretchr/testify v1.12.1 // indirect
	pgregory.net/rapid v1.3.0 // indirect
)

replace github.com/halter-run/halter/loop/zio => ../loop/zio
