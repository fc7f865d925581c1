package commands_test

import (
	"fmt"
	"log"

	"kafka-adapter/commands"
)

func ExampleParseConsumer() {
	options := commands.Options{Resources: commands.Resources{"brokers": "localhost"}}
	settings, err := commands.ParseConsumer(`-SRV %brokers% -TP orders -GID "night batch" -LSN 2.5`, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(settings.Connection.Servers, settings.Topics[0].Name, settings.Group, settings.Listen)
	// Output: localhost:9092 orders night batch 2.5s
}

func ExampleParseProducer() {
	_, err := commands.ParseProducer("-SRV localhost -TP orders -TID billing -ACK 1", commands.Options{})
	fmt.Println(err)
	// Output: -TID "billing" at column 27 needs -ACK all, which -ACK "1" at column 40 rules out
}

func ExampleParseTemplate() {
	template, err := commands.ParseTemplate([]string{"-SRV localhost -TP alerts-", ""}, commands.ProducerSide, commands.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, region := range []string{"eu", "eu,payroll"} {
		if settings, err := template.Producer([]string{region}); err != nil {
			fmt.Println(err)
		} else {
			fmt.Println(settings.Topics[0].Name)
		}
	}
	// Output:
	// alerts-eu
	// the computed value "alerts-eu,payroll" does not fit -TP: a topic's name holds only the letters a to z and A to Z, digits, '.', '_' and '-'
}

func ExampleExplain() {
	explanation, err := commands.Explain("-SRV localhost -TP orders -ACK 1", commands.EitherSide, commands.Options{})
	if err != nil {
		log.Fatal(err)
	}
	for _, row := range explanation.Rows {
		if row.Origin != "default" {
			fmt.Printf("%s %s (%s)\n", row.Command, row.Value, row.Origin)
		}
	}
	// Output:
	// -SRV localhost:9092 (command)
	// -TP orders (command)
	// -ACK 1 (command)
	// -EI false (default under -ACK 1)
}
