package commands_test

import (
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
)

func TestAPropertyIsNotPassedOverIfThatHarmsData(t *testing.T) {
	const avro = "serializer=io.confluent.kafka.serializers.KafkaAvroSerializer"
	for _, c := range []struct {
		side          commands.Side
		text, refusal string
	}{
		{put, "-AP transaction.id=a", "did you mean transactional.id?"},
		{put, "-AP transactional_id=a", "did you mean transactional.id?"},
		{put, "-TID a -AP transactional_id=a", ""},
		{get, "-AP transactional_id=a", ""},
		{get, "-AP spring.kafka.consumer.group-id=a", "did you mean group.id?"},
		{get, "-GID a -AP group_id=a", ""},
		{put, "-AP group_id=a", ""},
		{put, "-AP value." + avro, "add -VHM schema"},
		{put, "-VHM bytes -AP key." + avro, "add -KHM schema"},
		{put, "-VHM bytes -AP value." + avro, ""},
		{put, "-HDR 3 -AP value." + avro, ""},
		{get, "-AP value." + avro, ""},
		{put, "-AP value.serializer=io.confluent.kafka.serializers.KafkaJsonSerializer", ""},
	} {
		_, err := commands.Explain(base+c.text, c.side, none)
		if c.refusal != "" {
			refused(t, c.text, err, fault.Usage, c.refusal)
		} else if err != nil {
			t.Errorf("%s: %v", c.text, err)
		}
	}
}
