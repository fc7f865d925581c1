// Package fileschema makes the JSON Schemas in docs/schemas from the loaders'
// own lists of keys, and checks that they are current. After adding a key, run
//
//	go test ./internal/test/fileschema -update
package fileschema
