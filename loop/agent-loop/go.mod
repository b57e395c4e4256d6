module github.com/halter-run/halter/loop/agent-loop

go 1.26.0

require github.com/halter-run/halter/contracts v0.0.0

replace github.com/halter-run/halter/contracts => ../../contracts
