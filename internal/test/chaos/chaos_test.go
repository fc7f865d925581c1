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

// Two cores cannot carry all the workloads at once, so they take turns.
func TestAShortRunFindsNothing(t *testing.T) {
	kafkatest.NeedReal(t)
	for name, args := range map[string]string{
		"topics and files":    "-workloads put,transaction,get,transform,launch,folder,roll -duration 25s",
		"changes and tables":  "-workloads recreate,move,table,outbox -duration 20s -faults 8 -messages 3000",
		"state and documents": "-workloads state,answer,bill -duration 20s -faults 8 -messages 3000",
		"order to cash":       "-workloads flow -duration 15s -faults 6 -messages 3500",
	} {
		t.Run(name, func(t *testing.T) {
			o, err := parseOptions(append(strings.Fields(args), "-seed", "1", "-binary", kafkatest.Binary(t)))
			if err != nil {
				t.Fatal(err)
			}
			if err := execute(t.Context(), o, t.Output()); err != nil {
				t.Fatal(err)
			}
		})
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
