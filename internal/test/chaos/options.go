package main

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

// The sabotages use the product wrongly, to show that the checker notices.
const (
	noIdempotence = "no-idempotence"
	earlyCommit   = "early-commit"
	noTransaction = "no-transaction"
	ownState      = "own-state"
	noPosition    = "no-position"
)

// sabotaged names the workload that each sabotage spoils.
var sabotaged = map[string]string{noIdempotence: "put", earlyCommit: "transform", noTransaction: "folder", ownState: "state", noPosition: "table"}

var sabotages = strings.Join(slices.Sorted(maps.Keys(sabotaged)), ", ")

type options struct {
	seed      uint64
	duration  time.Duration
	messages  int64
	faults    int
	workloads []string
	protocol  string
	sabotage  string
	patience  time.Duration
	binary    string
	trace     bool
	keep      bool
}

func parseOptions(args []string) (o options, err error) {
	var known []string
	for _, k := range kinds {
		known = append(known, k.name)
	}
	flags := flag.NewFlagSet("chaos", flag.ContinueOnError)
	flags.Uint64Var(&o.seed, "seed", 0, "the seed of the faults' schedule; 0 picks one")
	flags.DurationVar(&o.duration, "duration", 30*time.Second, "the least time for which faults strike")
	flags.Int64Var(&o.messages, "messages", 20_000, "the least number of messages through each workload, spread over -duration")
	flags.IntVar(&o.faults, "faults", 15, "the least number of faults that take effect")
	workloads := flags.String("workloads", strings.Join(known, ","), "the workloads to run")
	flags.StringVar(&o.protocol, "protocol", eagerProtocol, "how groups rebalance: "+protocolNames)
	flags.StringVar(&o.sabotage, "sabotage", "", "misuse the product so that the run must fail: "+sabotages)
	flags.DurationVar(&o.patience, "patience", 2*time.Minute, "how long a client may take to recover before it counts as stuck")
	flags.StringVar(&o.binary, "binary", "", "the kafka-adapter program; by default it is built")
	flags.BoolVar(&o.trace, "trace", false, "have every client write a -T trace beside its log")
	flags.BoolVar(&o.keep, "keep", false, "keep the logs even if nothing is found")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	if flags.NArg() > 0 {
		return o, fmt.Errorf("%q is not an option; -help lists them", flags.Arg(0))
	}
	if o.seed == 0 {
		o.seed = 1 + rand.Uint64N(1_000_000)
	}
	o.workloads = strings.Split(*workloads, ",")
	return o, o.check(known)
}

func (o options) check(known []string) error {
	for _, name := range o.workloads {
		if !slices.Contains(known, name) {
			return fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(known, ", "))
		}
	}
	if _, ok := protocols[o.protocol]; !ok {
		return fmt.Errorf("there is no protocol %q; choose from %s", o.protocol, protocolNames)
	}
	switch victim, ok := sabotaged[o.sabotage]; {
	case o.duration <= 0 || o.patience <= 0 || o.messages <= 0:
		return errors.New("-duration, -patience and -messages must be above zero")
	case o.sabotage != "" && !ok:
		return fmt.Errorf("there is no sabotage %q; choose from %s", o.sabotage, sabotages)
	case ok && !slices.Contains(o.workloads, victim):
		return fmt.Errorf("-sabotage %s needs the workload %s", o.sabotage, victim)
	}
	return nil
}
