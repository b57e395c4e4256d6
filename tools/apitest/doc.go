// Package apitest holds the acceptance tests of the Go API. They drive package
// halter as a host program would, against a fake provider on loopback.
package apitest
