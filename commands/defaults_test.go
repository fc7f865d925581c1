package commands_test

import (
	"reflect"
	"testing"

	"kafka-adapter/commands"
)

func TestTheDefaultSettingsAreThoseOfTheShortestCommands(t *testing.T) {
	const text = "-SRV localhost -TP orders"
	consumer, err := commands.ParseConsumer(text, commands.Options{})
	if err != nil {
		t.Fatal(err)
	}
	consumer.Topics = nil
	if got := commands.DefaultConsumer(consumer.Connection); !reflect.DeepEqual(got, consumer) {
		t.Errorf("got %+v\nwant %+v", got, consumer)
	}
	producer, err := commands.ParseProducer(text, commands.Options{})
	if err != nil {
		t.Fatal(err)
	}
	producer.Topics = nil
	if got := commands.DefaultProducer(producer.Connection); !reflect.DeepEqual(got, producer) {
		t.Errorf("got %+v\nwant %+v", got, producer)
	}
}
