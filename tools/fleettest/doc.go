// Package fleettest tests the halter command as a fleet: several machines, each
// a state folder, on one PostgreSQL. It also holds the journals of earlier versions.
package fleettest
