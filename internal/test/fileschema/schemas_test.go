package fileschema

import (
	"github.com/google/jsonschema-go/jsonschema"

	"kafka-adapter/internal/card/database"
	"kafka-adapter/internal/card/service"
	"kafka-adapter/internal/cli/launch"
	"kafka-adapter/internal/cli/maptest"
	"kafka-adapter/internal/format/formats"
	"kafka-adapter/internal/mapping"
)

type (
	schema = jsonschema.Schema
	// shapes says what is known of some keys' values.
	shapes = map[string]*schema
)

// object allows the loader's keys and no others. A key without a shape takes any value.
func object(keys []string, known shapes, required ...string) *schema {
	s := &schema{Type: "object", Properties: shapes{}, Required: required, AdditionalProperties: &schema{Not: &schema{}}}
	for _, key := range keys {
		s.Properties[key] = known[key].CloneSchemas()
		if known[key] == nil {
			s.Properties[key] = &schema{}
		}
	}
	return s
}

func about(text string, s *schema) *schema {
	s.Description = text
	return s
}

// scalar is text, which YAML may take for a number or a truth value.
func scalar(text string) *schema {
	return about(text, &schema{Types: []string{"string", "number", "boolean"}})
}

func flagOf(text string) *schema { return about(text, &schema{Type: "boolean"}) }

func choice(text string, choices ...string) *schema {
	s := &schema{Description: text}
	for _, c := range choices {
		s.Enum = append(s.Enum, c)
	}
	return s
}

func list(item *schema) *schema       { return &schema{Type: "array", Items: item} }
func named(value *schema) *schema     { return &schema{Type: "object", AdditionalProperties: value} }
func either(forms ...*schema) *schema { return &schema{AnyOf: forms} }

func resources() *schema { return about("Values for %name%.", named(scalar(""))) }

func file(title string, s *schema) *schema {
	s.Schema, s.Title = "http://json-schema.org/draft-07/schema#", title
	return s
}

func mapSchema() *schema {
	var names []string
	for _, f := range formats.All {
		names = append(names, f.Name)
	}
	card := shapes{
		"name":            scalar("What rules call the card."),
		"kafka":           scalar("Adapter commands, such as -SRV localhost -TP orders."),
		"file":            scalar(`A path, or "-" for standard input or output.`),
		"database":        scalar("The name of one of the map's databases."),
		"table":           scalar("The table that gets the rows."),
		"write":           choice("What is done with each row.", "insert", "upsert", "update"),
		"match":           about("The columns that find a row. The default is the primary key.", either(scalar(""), list(scalar("")))),
		"delete":          scalar("If this rule is true, the row is deleted."),
		"statement":       scalar("SQL to run for each row, with :name for a field of the rule's object."),
		"service":         scalar("The name of one of the map's HTTP services."),
		"path":            scalar("What follows the service's url: /orders, or a rule that adds values to such text."),
		"method":          scalar("POST by default, or PUT, PATCH, DELETE or GET."),
		"idempotency_key": scalar("A rule for the Idempotency-Key, in place of the one made from the input."),
		"format":          choice("The syntax of the data.", names...),
		"schema":          scalar("A JSON Schema file that each record must fit."),
		"stream":          choice("The shape in which a program reads or writes messages.", "raw", "lines", "json"),
		"messages":        choice("The file holds what get --format json writes.", "json"),
		"fetch":           choice("With integral, the whole input is one burst.", "burst", "integral"),
		"index":           scalar("The field that a look-up table is searched by, or $key."),
		"refresh":         scalar("How often a look-up table is read again, such as 5m."),
		"rule":            scalar("Gives the value. nil writes nothing."),
		"when":            scalar("If this rule is false, the output is skipped."),
		"key":             scalar("A rule for the message key."),
		"headers":         about("A rule for each header, or one that gives an object.", either(scalar(""), named(scalar("")))),
		"topic":           scalar("A rule for the topic."),
		"timestamp":       scalar("A rule for the timestamp."),
		"follow":          flagOf("Keeps a look-up table current from its topic."),
		"unique":          about("Passes over a message or record whose id, given by the rule by, was seen within for.", object(mapping.UniqueKeys, nil, mapping.UniqueKeys...)),
		"done":            about("Where a folder's finished files go, or delete. For an outbox: delete, or the column to set.", either(scalar(""), object([]string{"set"}, nil, "set"))),
		"query":           scalar("The SELECT whose rows are read."),
		"outbox":          scalar("The table whose rows are each sent once."),
		"id":              scalar("The outbox's unique column, in whose order rows are read. The default is id."),
		"poll":            scalar("How often an empty outbox is looked at, such as 200ms."),
		"failed":          scalar("Where a folder's files with bad data go, or the topic for an outbox's bad rows."),
		"ready":           scalar("The marker that says a file is complete, such as {name}.ok."),
		"settle":          scalar("How long a file must be unchanged before it is taken."),
		"roll":            about("When a file is closed and the next begun: every, records and size. by keeps a series for each value, and zone sets the clock.", &schema{Type: "object"}),
		"totals":          about("Sums over a file's records, each under its name, for check or trailer.", named(scalar(""))),
		"check":           scalar("If this rule is false after the last record, the whole file fails."),
		"header":          scalar("A rule for the first line of each file."),
		"trailer":         scalar("A rule for the last line of each file."),
		"control":         about("The control numbers of X12 and EDIFACT: from and to, or a rule.", either(scalar(""), object([]string{"from", "to"}, nil, "from", "to"))),
		"delimiters":      about("The special characters of X12 and EDIFACT, such as element and terminator.", named(scalar(""))),
		"split":           flagOf("A list gives a message for each item."),
		"tombstone":       flagOf("nil is sent as a null value."),
		"append":          flagOf("Adds to the file."),
		"overwrite":       flagOf("Lets run replace a file that holds an earlier run's committed work."),
	}
	codes := func(text string) *schema {
		return about(text, either(&schema{Type: "integer"}, list(&schema{Type: "integer"})))
	}
	top, input, output := mapping.Keys()
	return file("kafka-adapter map", object(top, shapes{
		"resources": resources(),
		"import":    about("Files whose functions and resources the map uses.", either(scalar(""), list(scalar("")))),
		"functions": about("Functions for the rules, each under a key such as vat(net, country).", named(scalar(""))),
		"databases": about("The databases that cards and rules name.", named(object(database.Keys, nil, "url"))),
		"services": about("The HTTP services that cards and rules name.", named(object(service.Keys, shapes{
			"oauth": object(service.OAuthKeys, nil, "token_url", "client_id"),
			"tls":   object(service.TLSKeys, nil),
		}, "url"))),
		"audit":         about("Writes a record of what became of each input to a topic, under the key that the rule id gives.", object(mapping.AuditKeys, nil, "kafka")),
		"state":         scalar("The name under which the map keeps its counters, ids and remembered values."),
		"scope":         choice("Commit once at the end, or burst by burst.", "map", "burst"),
		"inputs":        about("Input 1 drives the map. The others are look-up tables.", list(object(input, card))),
		"outputs":       about("Each is built once in every burst.", list(object(output, card))),
		"exec":          about("The program and its arguments.", either(scalar(""), list(scalar("")))),
		"timeout":       scalar("For one burst of the program, such as 60s."),
		"pipeline":      scalar("How many numbered requests a persistent process may have open, up to 1024."),
		"persistent":    flagOf("One process serves burst after burst. It needs pipeline."),
		"success_codes": codes("Exit codes that count as success beside 0."),
		"outage_codes":  codes("Exit codes that do not blame the message."),
		"env":           about("More variables for the program.", named(scalar(""))),
	}))
}

func launcherSchema() *schema {
	watch := object(launch.WatchKeys, shapes{
		"name":            scalar("Letters, digits, dots, dashes and underscores."),
		"map":             scalar("A map file. The watch listens on its input 1."),
		"overrides":       scalar("Card overrides, as for run."),
		"schedule":        scalar("When the map runs over all its input: a cron expression, @daily or @every 5m, in quotes."),
		"zone":            scalar("The time zone of the schedule, such as Europe/Berlin. The default is UTC."),
		"missed":          choice("Which of the schedule's times run after downtime.", "last", "all", "skip"),
		"workers":         scalar("How many bursts may run at once: a number, or per-partition."),
		"order":           choice("Which bursts run one after another.", "partition", "key", "none"),
		"retry":           about("The attempts include the first run.", object(launch.RetryKeys, nil)),
		"offsets":         about("Where offsets are stored.", either(choice("", "kafka"), object(launch.OffsetsKeys, nil, "file"))),
		"commit_interval": scalar("The longest that finished bursts are gathered for one commit."),
		"catchup":         about("When to switch topics under -CU.", object(launch.CatchUpKeys, nil)),
	}, "name", "map")
	return file("kafka-adapter launcher", object(launch.FileKeys, shapes{
		"listen":           scalar("Where the status page, metrics and probes are served."),
		"token":            scalar("What callers of the control interface must present."),
		"shutdown_timeout": scalar("How long running bursts get when a watch is stopped."),
		"resources":        resources(),
		"watches":          list(watch),
	}, "watches"))
}

func testSchema() *schema {
	messages := func(contentKeys ...string) *schema {
		return named(either(list(object(maptest.MessageKeys, nil)), object(contentKeys, nil)))
	}
	test := object(maptest.TestKeys, shapes{
		"name": scalar("Different for each test."),
		"inputs": about("By card name. A card that is left out reads its own file. A database's card takes rows.",
			named(either(list(object(maptest.MessageKeys, nil)), list(&schema{Type: "object"}), object(maptest.ContentKeys, nil)))),
		"queries":   about("What DBLOOKUP and DBQUERY find. The first entry that fits a call answers it.", list(object(maptest.QueryKeys, nil, "rows"))),
		"responses": about("What HTTP services answer. The first entry that fits a request answers it.", list(object(maptest.ResponseKeys, nil, "service"))),
		"state":     about("What the map remembers at the start. A counter has the last number that it gave.", object(maptest.StateKeys, nil)),
		"gets":      about("By topic, the messages that a GET finds.", messages("messages")),
		"outputs": about("By card, topic or file. Only the fields that are given are compared.",
			named(either(list(object(maptest.MessageKeys, nil)), list(object(maptest.RowKeys, nil)), list(object(maptest.RequestKeys, nil)), object([]string{"text"}, nil)))),
		"now":   scalar("The date at which the clock stands still. It also makes uuid() repeatable."),
		"fails": scalar("The map must fail, with this text in its error."),
	}, "name")
	return file("kafka-adapter map tests", object(maptest.FileKeys, shapes{
		"map":       scalar("The map file."),
		"overrides": scalar("Card overrides, as for run."),
		"resources": resources(),
		"tests":     list(test),
	}, "map", "tests"))
}
