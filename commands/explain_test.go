package commands_test

import (
	"slices"
	"testing"

	"kafka-adapter/commands"
)

func TestExplainTellsOrigins(t *testing.T) {
	t.Setenv("GROUP", "billing")
	o := inFolder(t, "p", "\nsecurity.protocol=SASL_SSL\nsasl.password=x\n")
	o.Override = "-QTY 9"
	explanation, err := commands.Explain(base+"-APF p -GID %env:GROUP% -LSN 0 -LMC 2 -TE+ stderr -AP client.rack=a", commands.EitherSide, o)
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range []commands.Row{
		{Command: "-SRV", Property: "bootstrap.servers", Value: "localhost:9092", Origin: "command"},
		{Command: "-GID", Property: "group.id", Value: "%env:GROUP%", Origin: "command"},
		{Command: "-QTY", Value: "9", Origin: "override"},
		{Command: "-AOR", Property: "auto.offset.reset", Value: "earliest", Origin: "default under -LSN 0"},
		{Command: "-LMM", Value: "on", Origin: "implied by -LMC"},
		{Command: "-TE", Value: "stderr (appending)", Origin: "command"},
		{Command: "-SP", Property: "security.protocol", Value: "SASL_SSL", Origin: "line 2 of p"},
		{Command: "-ETP", Value: "none", Origin: "default"},
		{Property: "sasl.password", Value: "[hidden]", Origin: "line 3 of p"},
		{Property: "client.rack", Value: "a", Origin: "-AP"},
		{Property: "session.timeout.ms", Value: "10000", Origin: "default"},
	} {
		if !slices.Contains(explanation.Rows, row) {
			t.Errorf("no row %+v in\n%+v", row, explanation.Rows)
		}
	}
	for _, row := range explanation.Rows {
		if row.Command == "-ACK" || row.Command == "-T" {
			t.Errorf("a row without bearing: %+v", row)
		}
	}
}

func TestExplainTellsTheSide(t *testing.T) {
	for text, want := range map[string]commands.Side{
		base: get, base + "-GID a": get, base + "-CT lz4": put, base + "-AP acks=1": put, "-SRV a -HDR 3": put,
	} {
		explanation, err := commands.Explain(text, commands.EitherSide, none)
		if err != nil || explanation.Side != want {
			t.Errorf("%s: %+v, %v", text, explanation, err)
		}
	}
}
