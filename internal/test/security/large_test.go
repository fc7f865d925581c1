package security

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
)

// A request with large batches is written in parts, and TLS has no vectored write.
func TestLargeBatchesArriveWholeOverTLS(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	client := root.Issue(t, "orders")
	broker, _ := kafkatest.Fake(t, withUsers(kfake.TLS(root.Issue(t, "broker", secured.Loopback).Server(nil)))...)
	judge := kafkatest.At(broker.Addr(), judgeTLS(root, client), judgeLogin)
	connection := "-SRV " + broker.Addr() + " -SP SASL_SSL" + trusting(t, root) + passwordLogin(t, "SCRAM-SHA-256", secured.Password)
	var lines []string
	for i := range 300 {
		lines = append(lines, strings.Repeat(fmt.Sprintf("%03d ", i), 1+i*i/20))
	}
	for _, options := range []string{"", " -TID large"} {
		topic := judge.Topic(t, 3)
		put(t, connection+" -TP "+topic+options, strings.Join(lines, "\n")).wait(t, 0)
		got := slices.Sorted(slices.Values(kafkatest.Values(judge.ReadAll(t, topic))))
		if !slices.Equal(got, lines) {
			t.Errorf("with %q, the topic's %d values are not the %d that were sent", options, len(got), len(lines))
		}
	}
}
