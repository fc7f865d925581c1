// This program uses only the Go API of the release, and is built with that and with this version.
// Never change it to make a test pass.
//
// Given a broker, two topics and an offset file, it adds an order to the first topic, and
// then copies those that the file has not seen to the second, in capitals and with a header.
package main

import (
	"bytes"
	"context"
	"log"
	"os"
	"time"

	"kafka-adapter/adapter"
	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/launcher"
)

func main() {
	resources := commands.Resources{"broker": os.Args[1], "in": os.Args[2], "out": os.Args[3]}
	ctx, file, order := context.Background(), os.Args[4], os.Args[5]

	session := adapter.New(adapter.WithResources(resources))
	check(session.Put("-SRV %broker% -TP %in% -KEY acme", []byte(order)))
	check(session.Commit(ctx))
	check(session.Close())

	input, err := commands.ParseConsumer("-SRV %broker% -TP %in% -AOR earliest", commands.Options{Resources: resources})
	check(err)
	output, err := commands.ParseProducer("-SRV %broker% -TP %out%", commands.Options{Resources: resources})
	check(err)
	store, err := adapter.OpenFileStore(file)
	check(err)
	shout := launcher.Func(input, func(_ context.Context, event *launcher.Event) error {
		m := event.Messages[0]
		return event.Put(0, header.Message{Key: m.Key, Value: bytes.ToUpper(m.Value), Headers: []header.Field{{Key: []byte("was"), Value: m.Value}}})
	}, output)
	l, err := launcher.New(launcher.Options{UntilIdle: 100 * time.Millisecond}, launcher.Watch{Name: "shout", Map: shout, Offsets: store})
	check(err)
	check(l.Run(ctx))
	check(store.Close())
}

func check(err error) {
	if err != nil {
		log.Fatalf("%v (code %d) %s", err, adapter.Code(err), adapter.Hint(err))
	}
}
