// Package scale holds benchmarks of the halter command on large inputs. Each
// reports the time, the processor time and the peak memory of the product's process.
//
//	go test ./tools/scale -run '^$' -bench . -benchtime 1x
//
// HALTER_SCALE=0.1 makes the journals a tenth of the size, to show how the figures grow.
// They need Linux and GNU time, and skip PostgreSQL if it is not installed.
package scale
