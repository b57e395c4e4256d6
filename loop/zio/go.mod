module github.com/halter-run/halter/loop/zio

go 1.26.0
