package main

import (
	"strings"
	"testing"

	"kafka-adapter/internal/test/chaos/worker"
	"kafka-adapter/internal/test/kafkatest"
)

func TestMain(m *testing.M) {
	worker.RunIfAsked()
	kafkatest.Main(m)
}

func TestAShortRunFindsNothing(t *testing.T) {
	kafkatest.NeedReal(t)
	o, err := parseOptions([]string{"-seed", "1", "-duration", "25s", "-binary", kafkatest.Binary(t)})
	if err != nil {
		t.Fatal(err)
	}
	if err := execute(t.Context(), o, t.Output()); err != nil {
		t.Fatal(err)
	}
}

func TestOptionsThatWouldProveNothingAreRefused(t *testing.T) {
	for args, want := range map[string]string{
		"-workloads put,lunch":                    `no workload "lunch"`,
		"-protocol sticky":                        `no protocol "sticky"`,
		"-sabotage acks":                          `no sabotage "acks"`,
		"-sabotage early-commit -workloads put":   "needs the workload transform",
		"-sabotage no-idempotence -workloads get": "needs the workload put",
		"-messages 0":                             "above zero",
		"5m":                                      `"5m" is not an option`,
	} {
		if _, err := parseOptions(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", args, err, want)
		}
	}
}
