package header_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"

	"kafka-adapter/header"
)

func ExampleWriter() {
	w := header.NewWriter(os.Stdout, header.Options{Format: header.JSON})
	if err := w.Write(&header.Message{Topic: "orders", Offset: 41, Key: []byte("acme"), Value: []byte("3 crates")}); err != nil {
		log.Fatal(err)
	}
	if err := w.Flush(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"topic":"orders","partition":0,"offset":41,"timestamp":0,"key":"acme","value":"3 crates","headers":[]}
}

func ExampleReader() {
	const frame = "\x00\x00\x00\x0a" + "\x00\x00\x00\x01" + "\x00\x00\x00\x02k1" + "\x00\x00\x00\x05hello"
	r := header.NewReader(strings.NewReader(frame+frame), header.Options{Layout: header.Layout{Version: 1}})
	var m header.Message
	for {
		if err := r.Read(&m); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%s: key %s, value %s\n", r.Position(), m.Key, m.Value)
	}
	// Output:
	// frame 1 at byte 0: key k1, value hello
	// frame 2 at byte 23: key k1, value hello
}
