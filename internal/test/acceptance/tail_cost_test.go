package acceptance

import (
	"slices"
	"sync"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
)

func TestTailFetchesByItsSpanAndNotByTheTopicsSize(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	topic := b.Topic(t, 1)
	var mu sync.Mutex
	var asked []int64
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: faultproxy.Always, When: func(r kmsg.Request) bool {
		mu.Lock()
		defer mu.Unlock()
		for _, topic := range r.(*kmsg.FetchRequest).Topics {
			asked = append(asked, topic.Partitions[0].FetchOffset)
		}
		return true
	}})
	// reach is how far before the end the fetches of a -TAIL 5 begin.
	reach := func(last int) int64 {
		equal(t, "the tail", values(get(t, b, "-TP "+topic+" -TAIL 5")), numbered(last-5, 5))
		mu.Lock()
		defer mu.Unlock()
		first := slices.Min(asked)
		asked = nil
		return b.Ends(t, topic)[0] - first
	}

	b.Produce(t, kafkatest.Records(topic, numbered(0, 200)...)...)
	small := reach(200)
	b.Produce(t, kafkatest.Records(topic, numbered(200, 19800)...)...)
	if large := reach(20000); large != small || small > 50 {
		t.Errorf("it went back %d offsets among 200, and %d among 20,000", small, large)
	}

	const aborted = 300
	b.Begin(t, kafkatest.Records(topic, numbered(0, aborted)...)...).Abort(t)
	if far := reach(20000); far < aborted || far > 6*aborted {
		t.Errorf("it went back %d offsets to get past %d aborted messages", far, aborted)
	}
}
