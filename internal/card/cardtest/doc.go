// Package cardtest is for tests. It holds what every trigger and every output must pass,
// and a source, an output and a group in memory, whose steps can be made to fail.
//
// RunSource and RunOutput check one work.Source or work.Output in the caller's process.
// This package's own tests run every trigger against every output, in processes that
// crash at each step of a commit. A new kind of card joins them with a row in rows_test.go.
package cardtest
