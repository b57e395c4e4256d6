module github.com/halter-run/halter/loop/hooks

go 1.26.6

require github.com/halter-run/halter/contracts v0.0.0

replace github.com/halter-run/halter/contracts => ../../contracts
