// Package zioconformance checks Zio against its outside references. Its tests
// are skipped unless HALTER_CONFORMANCE_DATA is set.
//
// The values that loop/zio's own tests expect are those of real Clojure. To add a
// case, write the expression or program under loop/zio/testdata, and record
// Clojure's answer with
//
//	HALTER_CONFORMANCE_DATA=DIR go test ./tools/zioconformance -run Clojure -update
package zioconformance
