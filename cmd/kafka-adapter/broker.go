package main

import (
	"context"
	"strconv"
	"strings"

	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/fault"
)

type brokerVerb struct {
	Port         int      `default:"9092" help:"Port on 127.0.0.1; 0 takes a free one."`
	RegistryPort *int     `placeholder:"N" help:"Also run a schema registry on this port of 127.0.0.1; 0 takes a free one."`
	Data         string   `placeholder:"DIR" help:"Keep topics, offsets and schemas in this folder from one run to the next."`
	Topic        []string `placeholder:"NAME:PARTITIONS" help:"Create this topic at the start. May be repeated."`
}

func (brokerVerb) Help() string {
	return `It prints its address and runs until Ctrl-C. It has one node and no security, and creates a topic
of one partition when a producer first asks for it.

Examples:

	kafka-adapter broker
	kafka-adapter broker --port 19092 --data ./kafka-data --topic orders:3
	kafka-adapter broker --registry-port 8081`
}

func (v *brokerVerb) Run(ctx context.Context, con *console.Console) error {
	topics, err := v.topics()
	if err != nil {
		return err
	}
	broker, err := devbroker.Start(devbroker.Config{Port: v.Port, RegistryPort: v.RegistryPort, DataDir: v.Data, Topics: topics})
	if err != nil {
		return err
	}
	defer broker.Close()
	if err := con.Printf("%s\n", broker.Addr()); err != nil {
		return err
	}
	if url := broker.RegistryURL(); url != "" {
		if err := con.Printf("%s\n", url); err != nil {
			return err
		}
		con.Note("the schema registry is ready: use -REGISTRY %s", url)
	}
	con.Note("the broker is ready: use -SRV %s, and Ctrl-C to stop it", broker.Addr())
	<-ctx.Done()
	return nil
}

func (v *brokerVerb) topics() (map[string]int32, error) {
	topics := map[string]int32{}
	for _, topic := range v.Topic {
		name, count, found := strings.Cut(topic, ":")
		if !found {
			count = "1"
		}
		partitions, err := strconv.ParseInt(count, 10, 32)
		if err != nil {
			return nil, fault.Hint(fault.New(fault.Usage, "--topic %s: %q is not a number of partitions", topic, count), "write it like orders:3")
		}
		if _, repeated := topics[name]; repeated {
			return nil, fault.Hint(fault.New(fault.Usage, "--topic names %s twice", name), "keep one of them")
		}
		topics[name] = int32(partitions)
	}
	return topics, nil
}
