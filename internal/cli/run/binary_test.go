package run_test

import (
	"archive/zip"
	"bytes"
	"testing"
)

func TestABinaryFileIsNotReadAsText(t *testing.T) {
	b := offline(t)
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	_, err := archive.Create("orders.csv")
	b.exits(0, err)
	b.exits(0, archive.Close())
	for content, want := range map[string]string{
		zipped.String():              "a zip archive",
		"Obj\x01\x04\x14avro.schema": "an Avro container",
		"first\nsec\x00nd\n":         "line 2: it holds NUL bytes",
	} {
		b.write("in", content)
		b.exits(8, b.run(`{inputs: [{file: in, format: text, encoding: latin1}], outputs: [{file: out, format: text, rule: in1.value}]}`), want)
		b.wantFile("out", noFile)
	}
}

func TestAFileWhoseRestHasNotArrivedIsRefused(t *testing.T) {
	b := offline(t)
	b.write("in", "id,amount\n1,25\x00\x00\x00")
	b.exits(8, b.run(`{inputs: [{file: in, format: csv}], outputs: [{file: out, format: json, rule: in1.value}]}`), "line 2: the file ends in NUL bytes")
	b.wantFile("out", noFile)
}

func TestAWebPageIsNotReadAsCSV(t *testing.T) {
	for _, start := range []string{"<!DOCTYPE html>", `<HTML lang="en">`} {
		b := offline(t)
		b.write("in", start+"\n<body>502 Bad Gateway</body>\n")
		b.exits(8, b.run(`{inputs: [{file: in, format: csv}], outputs: [{file: out, format: json, rule: in1.value}]}`), "the start of a web page")
		b.wantFile("out", noFile)
	}
}
