module github.com/halter-run/halter/contracts

go 1.26.6
