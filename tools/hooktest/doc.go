// Package hooktest holds the acceptance tests of hooks, through the Go API and the command.
package hooktest
