module github.com/halter-run/halter/archtests

go 1.26.0
