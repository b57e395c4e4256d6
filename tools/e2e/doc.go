// Package e2e tests the built halter command from outside, against the fake
// provider: what holds across processes, signals and the real jail. Its tests need Linux.
package e2e
