package main

import (
	"io"
	"testing"

	"kafka-adapter/internal/cli/console"
)

// BenchmarkDispatch is about what a run pays before it first touches the network.
func BenchmarkDispatch(b *testing.B) {
	con := console.New(nil, io.Discard, io.Discard)
	b.ReportAllocs()
	for b.Loop() {
		if err := dispatch(b.Context(), con, []string{"explain", "-SRV", "localhost", "-TP", "orders"}); err != nil {
			b.Fatal(err)
		}
	}
}
