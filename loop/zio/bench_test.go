package zio_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/halter-run/halter/loop/zio"
)

// The comparison with starlark-go is in tools/peers.

func BenchmarkStart(b *testing.B) {
	for b.Loop() {
		zio.New(zio.Config{})
	}
}

func BenchmarkSmallProgram(b *testing.B) {
	source := zio.Source{Text: readFile(b, "testdata/programs/fizzbuzz.clj")}
	for b.Loop() {
		require.Empty(b, zio.RunFramed(zio.Config{}, source, "").Error)
	}
}
