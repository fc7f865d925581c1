package acceptance

import (
	"bytes"
	"compress/gzip"
	"testing"
)

func TestPutAndEvalUnpackGzipAndGetWritesNoPlainBytesUnderItsName(t *testing.T) {
	r := newMapRig(t, "%in%", false, nil)
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, err := w.Write([]byte("1\n2\n"))
	must(t, err)
	must(t, w.Close())
	r.write("in.gz", packed.String())
	r.write("cut.gz", packed.String()[:packed.Len()-4])
	equal(t, "what eval prints", r.start("eval", "--file", "in.gz", "value").succeeds(), "1\n2\n")

	topic := "-SRV " + r.broker.Addr() + " -TP " + r.topics["%in%"]
	r.start("put", "--format", "lines", "--file", "cut.gz", topic).fails(8, "cut off")
	r.start("put", "--format", "lines", "--file", "in.gz", topic).succeeds()
	equal(t, "the topic", r.start("get", "--format", "lines", topic+everything).succeeds(), "1\n2\n")

	r.start("get", "--format", "lines", "--file", "out.gz", topic+everything).fails(56, "does not compress")
	r.start("get", "--file", "out.gz", topic+":0-0").fails(11, "are not gzip")
	r.start("put", "--file", "in.gz", topic).succeeds()
	r.start("get", "--file", "out.gz", topic+":0-2").succeeds()
	equal(t, "the file", r.file("out.gz"), packed.String())
}
