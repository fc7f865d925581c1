package main

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) {
	testscript.Main(kafkatest.Suite{M: m}, map[string]func(){"kafka-adapter": main})
}

// TestScripts runs testdata/script/*.txtar, one for each feature of the
// command line. Beside testscript's own commands, a script has these:
//
//	$BROKER, $GROUP                 the shared broker, and a new name for a group
//	$REGISTRY                       a schema registry of the script's own
//	$CLOSED, $NOT_KAFKA             a port that refuses, and one that speaks HTTP
//	topic VAR [PARTITIONS [K=V...]] creates a topic, and puts its name in VAR
//	name VAR                        puts a new name in VAR
//	produce TOPIC[:P] [-key K] [-header K=V] VALUE...   the value <null> is a tombstone
//	fill TOPIC[:P] COUNT SIZE       produces the numbers from 0, padded to SIZE digits
//	consume TOPIC                   prints each committed value on a line
//	records TOPIC                   the same as: partition "key" "value" name="value"...
//	count TOPIC                     prints the number of committed messages
//	committed GROUP TOPIC           prints "0=3 1=7", or "none"
//	members GROUP                   prints the number of members
//	await PATTERN QUERY ARG...      waits until one of the five above, or "file PATH", matches
//	capture VAR PATTERN FILE        puts the pattern's first group in VAR
//	exits CODE PROGRAM ARG...       is exec, and checks the exit code
//	terminal PROGRAM ARG...         is exec on a terminal, whose text becomes stdout (Linux)
//
// What touches the broker does so through kgo, never through our own client.
func TestScripts(t *testing.T) {
	broker := kafkatest.Shared(t)
	notKafka := httptest.NewUnstartedServer(http.NotFoundHandler())
	notKafka.Config.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateNew { // answer at once, as nginx does; Go's server would wait for a line's end
			_, _ = io.WriteString(conn, "HTTP/1.1 400 Bad Request\r\n\r\n")
		}
	}
	notKafka.Start()
	t.Cleanup(notKafka.Close)
	commands := map[string]scriptCommand{
		"topic": cmdTopic, "name": cmdName, "produce": cmdProduce, "fill": cmdFill,
		"await": cmdAwait, "capture": cmdCapture, "exits": cmdExits, "terminal": cmdTerminal,
	}
	for name, query := range brokerQueries {
		commands[name] = func(s script, args []string) { s.print(query(s, args)) }
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Cmds:                adapt(commands),
		Setup: func(env *testscript.Env) error {
			t := env.T().(testing.TB)
			env.Values[scriptKey{}] = script{t: t, broker: broker}
			env.Setenv("GOGC", os.Getenv("GOGC"))
			env.Setenv("BROKER", broker.Addr())
			env.Setenv("GROUP", broker.Name(t))
			env.Setenv("REGISTRY", kafkatest.FakeRegistry(t).URL())
			env.Setenv("CLOSED", closedPort(t))
			env.Setenv("NOT_KAFKA", notKafka.Listener.Addr().String())
			return nil
		},
	})
}

// script is a running script, with what its commands need.
type script struct {
	*testscript.TestScript
	t      testing.TB
	broker *kafkatest.Broker
}

type (
	scriptKey     struct{}
	scriptCommand func(s script, args []string)
)

func adapt(commands map[string]scriptCommand) map[string]func(*testscript.TestScript, bool, []string) {
	adapted := map[string]func(*testscript.TestScript, bool, []string){}
	for name, command := range commands {
		adapted[name] = func(ts *testscript.TestScript, negated bool, args []string) {
			if negated || len(args) == 0 {
				ts.Fatalf("%s needs arguments, and cannot be negated", name)
			}
			s := ts.Value(scriptKey{}).(script)
			s.TestScript = ts
			command(s, args)
		}
	}
	return adapted
}

func (s script) print(text string) {
	_, err := s.Stdout().Write([]byte(text))
	s.Check(err)
}

func (s script) number(text string) int {
	n, err := strconv.Atoi(text)
	s.Check(err)
	return n
}

func (s script) pattern(text string) *regexp.Regexp {
	pattern, err := regexp.Compile("(?m)" + text)
	s.Check(err)
	return pattern
}

func cmdExits(s script, args []string) {
	code := 0
	err := s.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	s.Check(err)
	if code != s.number(args[0]) {
		s.Fatalf("the exit code is %d, not %s", code, args[0])
	}
}

func cmdAwait(s script, args []string) {
	pattern, query := s.pattern(args[0]), brokerQueries[args[1]]
	if args[1] == "file" {
		query = func(s script, args []string) string {
			text, _ := os.ReadFile(s.MkAbs(args[0])) // it may not exist yet
			return string(text)
		}
	}
	kafkatest.Eventually(s.t, args[1]+" to match "+args[0], func() bool { return pattern.MatchString(query(s, args[2:])) })
}

func cmdCapture(s script, args []string) {
	match := s.pattern(args[1]).FindStringSubmatch(s.ReadFile(args[2]))
	if len(match) < 2 {
		s.Fatalf("%s has no match for %s", args[2], args[1])
	}
	s.Setenv(args[0], match[1])
}
