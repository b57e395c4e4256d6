// Package contracts is the membrane between a loop and its host: the
// vocabulary that both speak, the ports through which a loop asks for every
// effect, and the Driver that a loop presents. It executes, stores and decides
// nothing.
//
// Ports carry refs and ids, never handles, secrets or host paths. The kernel
// looks each one up in its own records for the run, so a loop gains nothing by
// making one up.
package contracts
