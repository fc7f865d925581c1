package control_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/launcher"
)

func TestThePageCountsGroupsAndReplaysTheErrorTopic(t *testing.T) {
	const markup = `<img src=x onerror="window.ran=1">`
	broker := kafkatest.Shared(t)
	topic, failed := broker.Topic(t, 1), broker.Topic(t, 2)
	var values []string
	for i := range 30 {
		values = append(values, fmt.Sprintf("bad: unknown customer C-%d", i))
	}
	values = append(values, slices.Repeat([]string{"bad: broken " + markup}, 20)...)
	broker.Produce(t, kafkatest.Records(topic, values...)...)
	first := serve(t, launch(t, watchOn(t, "w", broker, topic, "-ETP "+failed)), token)
	kafkatest.Eventually(t, "all to be set aside", func() bool { return strings.Contains(first.ok("GET /errors?watch=w&topic="+failed), `"waiting":50`) })
	first.ok("POST /pause")

	t.Log("A launcher that has set nothing aside itself counts them, before the panel is opened.")
	restarted, err := launcher.New(launcher.Options{Log: first.logger()}, watchOn(t, "w", broker, topic, "-ETP "+failed))
	must(t, err)
	b := browse(t, serve(t, restarted, token))
	b.enter("#token", token+"\r")
	b.await(".error-topic summary", "50 waiting")
	b.click(".error-topic summary")
	b.await(".reasons > :first-child", "30 waiting")
	b.await(".reasons > :first-child", "bad: unknown customer …")
	b.await(".reasons > :last-child", "bad: broken "+markup)
	b.checkNoMarkup()

	t.Log("The pages of a group reach each of its messages once.")
	b.click(".reasons > :first-child .choose")
	const causes = `[...document.querySelectorAll(".error-topic .cause")].map(e => e.textContent)`
	b.await(".pages", "1–20 of 30")
	seen := evaluate[[]string](b, causes)
	b.click(".pages .older")
	b.await(".pages", "21–30 of 30")
	seen = append(seen, evaluate[[]string](b, causes)...)
	slices.Sort(seen)
	if !slices.Equal(seen, slices.Sorted(slices.Values(values[:30]))) {
		t.Errorf("the pages show %q", seen)
	}

	t.Log("A replayed row loses its button, and the group's replay sends the others.")
	b.answer(true, "")
	b.click(".error-topic li:first-child .replay")
	b.await(".error-topic li:first-child:not(:has(.replay)) .pill", "replayed")
	b.await(".reasons > :first-child", "29 waiting, 1 replayed")
	b.checkLayouts("error-topic-groups")
	b.click(".reasons > :first-child .replay-group")
	b.await(".group-result", "Replayed 29 messages")
	b.await(".error-topic summary", "20 waiting, 30 replayed")
	b.await(".error-topic ol:not(:has(.replay))", "replayed")
	again := kafkatest.Values(broker.ReadAll(t, topic))[len(values):]
	slices.Sort(again)
	if !slices.Equal(again, seen) {
		t.Errorf("it sent %q", again)
	}

	t.Log("A topic that does not exist yet is no fault.")
	evaluate[string](b, `document.querySelector(".error-topic input").value = ""`)
	b.enter(".error-topic input", broker.Name(t)+"\r")
	b.await(".error-topic > p", "Nothing is set aside")
}
