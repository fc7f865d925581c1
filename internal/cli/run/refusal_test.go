package run_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
)

func TestRefusedOutputsDoNotMultiplyTheWritesOfARun(t *testing.T) {
	b := newBench(t)
	values := numbers(2000)
	for i := 49; i < len(values); i += 50 {
		values[i] = "huge"
	}
	b.produce(values...)
	b.mustRun(upperMap, "-IAKAFKA1PB", "-ETP %failed%", "-OAKAFKA2", "-TID %group%")
	b.wantValues(b.failed, slices.Repeat([]string{"huge"}, 40)...)
	b.wantValues(b.out, slices.DeleteFunc(values, func(v string) bool { return v == "huge" })...)
	if written := b.broker.Ends(t, b.out)[0]; written > 20_000 {
		t.Errorf("%d records were written to commit 2000", written)
	}
}

func TestARefusedPasswordIsSentOnceWhateverTheRetries(t *testing.T) {
	for name, text := range map[string]string{
		"input":  `{inputs: [{kafka: "%login% -TP a"}], outputs: [{file: out, rule: '"x"'}]}`,
		"output": `{inputs: [{file: in}], outputs: [{kafka: "%login% -TP a", rule: '"x"'}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			broker, fake := kafkatest.Fake(t, kfake.EnableSASL(), kfake.Superuser("PLAIN", "user", "right"))
			var logins atomic.Int32
			fake.ControlKey(kmsg.SASLAuthenticate.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
				fake.KeepControl()
				logins.Add(1)
				refusal := request.ResponseKind().(*kmsg.SASLAuthenticateResponse)
				refusal.ErrorCode = kerr.SaslAuthenticationFailed.Code
				return refusal, nil, true
			})
			b := offline(t)
			b.write("in", "x")
			b.resources["login"] = "-SRV " + broker.Addr() + " -SP SASL_PLAINTEXT -SM PLAIN -LCFL " + b.write("jaas.conf",
				`KafkaClient { org.apache.kafka.common.security.plain.PlainLoginModule required username="user" password="wrong"; };`)
			option, code := map[string]string{"input": "-IAKAFKA1R6:0", "output": "-OAKAFKA1R6:0"}[name], map[string]int{"input": 12, "output": 9}[name]
			b.exits(code, b.run(text, option, "."), "login refused")
			if n := logins.Load(); n != 1 {
				t.Errorf("the password was sent %d times", n)
			}
		})
	}
}
