// Package replaytest tests replay, forks, export, pruning and tracing, through the Go API and the built command.
package replaytest
