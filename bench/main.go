// Command bench times kafka-adapter and its peers in turn on one Apache Kafka
// broker, checks every output, and prints a Markdown table. Run it from the
// repository's root, on Linux, with Java, Maven, kcat, jq and GNU time installed.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"regexp"
)

type options struct {
	messages int
	orders   int
	runs     int
	only     *regexp.Regexp
	peers    *regexp.Regexp
}

func main() {
	var o options
	flag.IntVar(&o.messages, "messages", 5_000_000, "messages of 100 bytes; a hundredth as many of 10 KB")
	flag.IntVar(&o.orders, "orders", 1_000_000, "orders for the watch")
	flag.IntVar(&o.runs, "runs", 3, "timed runs of each tool, of which the median counts")
	only := flag.String("only", "", "run only the work whose name matches this regular expression")
	peers := flag.String("peers", "", "run only the peers whose name matches this regular expression")
	flag.Parse()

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
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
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
	r := &rig{options: o, ctx: ctx}
	defer r.close()
	r.start()

	fmt.Println("| Work | Tool | Wall time | CPU time | Peak memory | Our speed | Our CPU time | Our memory |")
	fmt.Println("|---|---|--:|--:|--:|--:|--:|--:|")
	r.transfers()
	r.singles()
	r.invoices()
	r.schemas()
	r.growth()
	r.delays()
	r.idle()
	r.catchUps()
	for _, note := range r.notes {
		fmt.Printf("\n%s\n", note)
	}
	return nil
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
