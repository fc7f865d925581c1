// Command echo is a persistent program that replies with each request's input.
// With -numbered it speaks the frames of a pipeline.
package main

import (
	"bufio"
	"encoding/binary"
	"errors"
	"flag"
	"io"
	"log"
	"os"
)

func main() {
	numbered := flag.Bool("numbered", false, "each frame starts with a number")
	flag.Parse()
	numberSize := 0
	if *numbered {
		numberSize = 4
	}
	if err := echo(bufio.NewReaderSize(os.Stdin, 64<<10), numberSize); !errors.Is(err, io.EOF) {
		log.Fatal(err)
	}
}

func echo(in *bufio.Reader, numberSize int) error {
	head := make([]byte, numberSize+4)
	var replies []byte
	for {
		if _, err := io.ReadFull(in, head); err != nil {
			return err
		}
		number, length := head[:numberSize], head[numberSize:]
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
