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

replace github.com/halter-run/halter/loop/zio => ../zio
