// Command echo is a persistent program that replies with each request's input.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"
)

func main() {
	if err := echo(bufio.NewReaderSize(os.Stdin, 64<<10)); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func echo(in *bufio.Reader) error {
	head := make([]byte, 8)
	var replies []byte
	for {
		if _, err := io.ReadFull(in, head); err != nil {
			return err
		}
		number, length := head[:4], head[4:]
		replies = append(replies, number...)
		replies = binary.BigEndian.AppendUint32(replies, 0) // the status
		replies = append(replies, length...)
		start := len(replies)
		replies = append(replies, make([]byte, binary.BigEndian.Uint32(length))...)
		if _, err := io.ReadFull(in, replies[start:]); err != nil {
			return err
		}
		if in.Buffered() == 0 {
			if _, err := os.Stdout.Write(replies); err != nil {
				return err
			}
			replies = replies[:0]
		}
	}
}
