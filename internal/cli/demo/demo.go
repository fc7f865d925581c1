// Package demo takes sample orders through the whole product on the embedded broker.
package demo

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/fault"
)

//go:embed files
var files embed.FS

// Run tells the story on out. Each step that it shows is a real run of program,
// which is kafka-adapter itself, in a temporary folder.
func Run(ctx context.Context, program string, out io.Writer) error {
	dir, err := os.MkdirTemp("", "kafka-adapter-demo-")
	if err != nil {
		return fault.Hint(err, "the demo needs a temporary folder; set TMPDIR to one that can be written")
	}
	defer os.RemoveAll(dir)
	samples, err := fs.Sub(files, "files")
	if err != nil {
		return err
	}
	if err = os.CopyFS(dir, samples); err != nil {
		return err
	}
	broker, err := devbroker.Start(devbroker.Config{RegistryPort: new(0), Topics: map[string]int32{"orders": 3, "invoices": 1, "orders-failed": 1}})
	if err != nil {
		return err
	}
	defer broker.Close()
	s := &script{ctx: ctx, program: program, dir: dir, out: out}
	tell(s, broker.Addr(), broker.RegistryURL())
	return s.err
}

func tell(s *script, addr, registry string) {
	server := "-SRV " + addr
	launch := []string{"launch", "--set", "brokers=" + addr, "--until-idle", "300ms", "launcher.yaml"}
	readInvoices := []string{"get", "--format", "json", server + " -TP invoices -GID accounts -QTY S -LSN 0"}

	s.say("A broker is running inside this process, on " + addr + ". PUT sends it four orders.")
	s.show("orders.jsonl")
	s.run("put", "--format", "json", "--file", "orders.jsonl", server+" -TP orders")

	s.say("A map turns an order into an invoice, and looks its customer up in a table.")
	s.show("invoice.map.yaml")
	s.show("customers.csv")

	s.say("A watch runs the map for each order. -TID makes that exactly once, and -ETP takes what fails.")
	s.show("launcher.yaml")
	s.run(launch...)

	s.say("GET reads three invoices back, with their keys and headers.")
	s.run(readInvoices...)

	s.say("Order 1003 is from a customer that the table lacks. It is in the error topic, with the reason.")
	s.run("get", "--format", "json", server+" -TP orders-failed -QTY S -LSN 0")

	s.say("Add the customer, send the order back, and start the watch again. It goes on where it stopped.")
	s.appendLine("customers.csv", "initech,Initech Inc")
	s.run("replay", "--execute", server+" -TP orders-failed -GID replay")
	s.run(launch...)

	s.say("The group accounts has had three invoices, so it gets only the new one.")
	s.run(readInvoices...)

	s.say("Four orders, four invoices. A payment follows in Avro: PUT takes JSON and registers the schema, and GET gives JSON back.")
	s.show("payment.avsc")
	payments := server + " -TP payments -VHM avro -REGISTRY " + registry
	s.run("put", "--format", "lines", "--file", "payments.jsonl", payments+" -VSCHEMA payment.avsc")
	s.run("get", "--format", "json", payments+" -LSN 0")

	s.say("To try this yourself, start with: kafka-adapter broker")
	s.print("# For a whole flow, from X12 orders to invoices, see examples/order-to-cash/README.md in the source.\n")
}

// script performs steps until one fails.
type script struct {
	ctx     context.Context
	program string
	dir     string
	out     io.Writer
	begun   bool
	err     error
}

func (s *script) print(format string, args ...any) {
	s.err = cmp.Or(s.err, s.ctx.Err())
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, format, args...)
	}
}

func (s *script) say(text string) {
	if s.begun {
		s.print("\n")
	}
	s.begun = true
	s.print("# %s\n", text)
}

func (s *script) show(name string) {
	text, err := os.ReadFile(filepath.Join(s.dir, name))
	s.err = cmp.Or(s.err, err)
	s.print("$ cat %s\n%s", name, text)
}

func (s *script) appendLine(name, line string) {
	s.print("$ echo '%s' >> %s\n", line, name)
	path := filepath.Join(s.dir, name)
	text, err := os.ReadFile(path)
	s.err = cmp.Or(s.err, err)
	if s.err == nil {
		s.err = os.WriteFile(path, append(text, line+"\n"...), 0o600)
	}
}

func (s *script) run(args ...string) {
	shown := make([]string, len(args))
	for i, arg := range args {
		shown[i] = arg
		if strings.Contains(arg, " ") {
			shown[i] = "'" + arg + "'"
		}
	}
	s.print("$ kafka-adapter %s\n", strings.Join(shown, " "))
	if s.err != nil {
		return
	}
	cmd := exec.CommandContext(s.ctx, s.program, args...)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = s.dir, s.out, s.out, time.Second
	if err := cmd.Run(); err != nil {
		s.err = fmt.Errorf("the demo's step %s failed: %w", args[0], cmp.Or(s.ctx.Err(), err))
	}
}
