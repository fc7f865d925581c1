//go:build unix

package run_test

import "testing"

func TestAProgramRunsForEachRecordOfOneLength(t *testing.T) {
	b := offline(t)
	b.write("in.dat", "abcd")
	b.mustRun(`{inputs: [{file: in.dat, record_length: 2}], outputs: [{file: out.txt}], exec: [sh, -c, 'cat; echo']}`)
	b.wantFile("out.txt", "ab\ncd\n")
}
