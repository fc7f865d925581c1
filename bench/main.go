// Command bench times kafka-adapter and its peers in turn on one Apache Kafka
// broker, checks every output, and prints a Markdown table. Run it from the
// repository's root, on Linux, with Java, Maven, kcat, jq and GNU time installed,
// and with KAFKA_TEST_PYTHON naming a Python that has Confluent's client.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
	"syscall"
)

type options struct {
	messages    int
	orders      int
	slowOrders  int
	megabytes   int
	binary      string
	resultsFile string
	chartFile   string
	runs        int
	only        *regexp.Regexp
	peers       *regexp.Regexp
}

func main() {
	var o options
	flag.IntVar(&o.messages, "messages", 5_000_000, "messages of 100 bytes; a hundredth as many of 10 KB")
	flag.IntVar(&o.orders, "orders", 1_000_000, "orders, in every work that has them")
	flag.IntVar(&o.slowOrders, "slow-orders", 0, "a count in place of -orders where a peer is slow: typed GET and PUT, XML and the program")
	flag.IntVar(&o.megabytes, "megabytes", 50, "the size of each file of X12, EDIFACT or copybook records")
	flag.StringVar(&o.binary, "binary", "", "time this kafka-adapter, and not one from make optimised")
	flag.StringVar(&o.resultsFile, "results", "", "keep the results in this JSON file, which a later run updates")
	flag.StringVar(&o.chartFile, "chart", "", "draw the main results in this SVG file")
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each tool, of which the median counts; 0 only reports what -results holds")
	only := flag.String("only", "", "run only the work whose name matches this regular expression")
	peers := flag.String("peers", "", "run only the peers whose name matches this regular expression")
	flag.Parse()
	o.slowOrders = cmp.Or(o.slowOrders, o.orders)

	var err error
	if o.only, err = regexp.Compile(*only); err == nil {
		o.peers, err = regexp.Compile(*peers)
	}
	if err == nil {
		err = run(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(o options) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer func() {
		if cause := recover(); cause != nil {
			stopped, ok := cause.(failure)
			if !ok {
				panic(cause)
			}
			err = stopped.error
		}
	}()
	r := &rig{options: o, ctx: ctx, results: loadResults(o.resultsFile)}
	printHeading()
	if o.runs > 0 {
		r.measureAll()
	} else {
		for _, res := range r.results {
			res.printRows()
		}
	}
	if o.chartFile != "" {
		return os.WriteFile(o.chartFile, r.results.headlines().chart(), 0o600)
	}
	return nil
}

func (r *rig) measureAll() {
	defer r.close()
	r.start()
	r.transfers()
	r.formats()
	r.singles()
	r.schemas()
	r.watches()
	r.documents()
	r.states()
	r.services()
	r.databases()
	r.growth()
	r.delays()
	r.idle()
	r.catchUps()
	for _, note := range r.notes {
		fmt.Printf("\n%s\n", note)
	}
}

// failure ends the run. Any error does, since a figure for a wrong output means nothing.
type failure struct{ error }

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
