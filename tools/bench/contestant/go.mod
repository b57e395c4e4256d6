module github.com/halter-run/halter/tools/bench/contestant

go 1.26.0
