// Package campaign crashes Halter on purpose, and counts from outside what was
// lost or done twice. `go test` runs a small version and `make campaign` the
// full one; docs/durability.md has the method. Its tests need Linux.
package campaign
