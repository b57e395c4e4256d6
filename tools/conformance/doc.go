// Package conformance checks Halter against things that its authors did not
// write: recorded conversations with real providers, a real llama-server, and
// the reference MCP servers.
//
// Its tests are optional. The recordings are read from recordings/streams.jsonl
// in the folder that HALTER_CONFORMANCE_DATA names, and llama-server is looked
// for on PATH. With that variable set, the MCP servers are installed with npm.
package conformance
