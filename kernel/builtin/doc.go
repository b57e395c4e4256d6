// Package builtin holds the tools that come with Halter. They work on a run's
// stage, never on the user's own files.
package builtin
