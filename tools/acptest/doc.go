// Package acptest drives the built halter acp with the protocol's own client.
package acptest
