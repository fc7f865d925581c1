// Command kgopeer is the benchmark's peer written on franz-go's kgo:
//
//	kgopeer get BROKER TOPIC lines|frames COUNT
//	kgopeer put BROKER TOPIC lines|frames FILE none|zstd
package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"log"
	"os"
	"runtime/debug"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

var be = binary.BigEndian

func main() {
	debug.SetGCPercent(400) // it allocates for each message, so this buys much speed
	args := os.Args[1:]
	var err error
	switch {
	case len(args) == 5 && args[0] == "get":
		err = get(args[1], args[2], args[3] == "frames", args[4])
	case len(args) == 6 && args[0] == "put":
		err = put(args[1], args[2], args[3] == "frames", args[4], args[5] == "zstd")
	default:
		err = errors.New("wrong arguments")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func get(broker, topic string, frames bool, count string) error {
	left, err := strconv.Atoi(count)
	if err != nil {
		return err
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()),
		kgo.FetchMaxBytes(16<<20), kgo.FetchMaxPartitionBytes(16<<20))
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(os.Stdout, 256<<10)
	for left > 0 {
		fetches := client.PollFetches(context.Background())
		if err := fetches.Err(); err != nil {
			return err
		}
		left -= fetches.NumRecords()
		// Flush reports any error of these writes.
		fetches.EachRecord(func(r *kgo.Record) {
			if frames {
				_, _ = out.Write(appendHeader(out.AvailableBuffer(), r))
			}
			_, _ = out.Write(r.Value)
			if !frames {
				_ = out.WriteByte('\n')
			}
		})
	}
	return out.Flush()
}

// appendHeader writes version 3 for a record without Kafka headers, as all the benchmark's are.
func appendHeader(dst []byte, r *kgo.Record) []byte {
	dst = be.AppendUint32(be.AppendUint32(dst, uint32(36+len(r.Key)+len(r.Topic))), 3)
	dst = append(be.AppendUint32(dst, uint32(len(r.Key))), r.Key...)
	dst = append(be.AppendUint32(dst, uint32(len(r.Topic))), r.Topic...)
	dst = be.AppendUint64(be.AppendUint32(dst, uint32(r.Partition)), uint64(r.Offset))
	dst = be.AppendUint64(dst, uint64(r.Timestamp.UnixMilli()))
	return be.AppendUint32(be.AppendUint32(dst, 0), uint32(len(r.Value)))
}

func put(broker, topic string, frames bool, path string, zstd bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	codec := kgo.NoCompression()
	if zstd {
		codec = kgo.ZstdCompression()
	}
	client, err := kgo.NewClient(kgo.SeedBrokers(broker), kgo.DefaultProduceTopic(topic), kgo.ProducerBatchCompression(codec),
		kgo.ProducerLinger(20*time.Millisecond), kgo.MaxBufferedRecords(200_000), kgo.MaxBufferedBytes(32<<20))
	if err != nil {
		return err
	}
	stopOnError := func(_ *kgo.Record, err error) {
		if err != nil {
			log.Fatal(err)
		}
	}
	in := bufio.NewReaderSize(file, 256<<10)
	for {
		value, err := readValue(in, frames)
		if errors.Is(err, io.EOF) {
			return client.Flush(context.Background())
		}
		if err != nil {
			return err
		}
		client.Produce(context.Background(), &kgo.Record{Value: value}, stopOnError)
	}
}

func readValue(in *bufio.Reader, frames bool) ([]byte, error) {
	if !frames {
		line, err := in.ReadBytes('\n')
		return line[:max(len(line)-1, 0)], err
	}
	total, err := in.Peek(4)
	if err != nil {
		return nil, err
	}
	head, err := in.Peek(8 + int(be.Uint32(total)))
	if err != nil {
		return nil, err
	}
	value := make([]byte, be.Uint32(head[len(head)-4:]))
	_, _ = in.Discard(len(head)) // it has just been peeked at
	_, err = io.ReadFull(in, value)
	return value, err
}
