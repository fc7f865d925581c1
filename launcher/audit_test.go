package launcher_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestWhatAnOperatorSkipsOrDiscardsIsAudited(t *testing.T) {
	r := newRig(t, 1)
	audit := r.Topic(t, 1)
	r.put(0, `{"id":1,"n":"x"}`, `{"id":2,"n":"y"}`, `{"id":3,"n":1}`)
	l := start(t, r.watchOf(r.writeMap(`audit: {kafka: -SRV $SRV -TP `+audit+`, id: m.value.id}
inputs: [{name: m, kafka: -SRV $SRV -TP $IN -GID $GROUP, format: json}]
outputs: [{kafka: -SRV $SRV -TP $OUT -TID $GROUP, rule: string(number(m.value.n))}]`)))
	for offset := range 2 {
		place := fmt.Sprint(r.in, ":0-", offset)
		var blocked *launcher.BlockedMessage
		kafkatest.Retry(t, place, func() (err error) {
			blocked, err = l.Blocked("state", place)
			return err
		})
		var err error
		if offset == 0 {
			_, err = blocked.SkipTo(kafkatest.Context(t), r.failed)
		} else {
			_, err = blocked.Discard(kafkatest.Context(t))
		}
		must(t, err)
	}
	r.awaitCommitted(0, 3)
	var got []string
	for _, value := range r.values(audit) {
		var record struct {
			ID, Outcome string
			Outputs     []struct{ Name string }
		}
		must(t, json.Unmarshal([]byte(value), &record))
		got = append(got, fmt.Sprint(record))
	}
	equal(t, "the audit", got, []string{r.expand("{1 skipped [{$FAILED}]}"), "{2 skipped []}", r.expand("{3 mapped [{$OUT}]}")})
}
