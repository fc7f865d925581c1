package acceptance

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"

	"kafka-adapter/internal/test/kafkatest"
)

func TestAFlowSurvivesCutConnections(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	f := startFlow(t, b, b.Topic(t, 3))
	for range 5 {
		proxy.Cut()
		f.awaitProgress()
	}
	f.finish()
}

func TestAFlowSurvivesAnOutage(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	f := startFlow(t, b, b.Topic(t, 3))
	proxy.Refuse()
	time.Sleep(2 * time.Second) // the outage itself: long enough for a commit to fall due
	must(t, proxy.Accept())
	f.finish()
}

func TestAFlowSurvivesANetworkThatStallsAndThenDelivers(t *testing.T) {
	t.Parallel()
	b, proxy := kafkatest.Proxied(t)
	f := startFlow(t, b, b.Topic(t, 3))
	silence := proxy.Silence()
	time.Sleep(5 * time.Second) // the stall itself: longer than the flow's request timeout
	silence.Remove()
	f.finish()
}

func TestAFlowFollowsLeadersAndCoordinators(t *testing.T) {
	t.Parallel()
	b, fake := kafkatest.Fake(t, kfake.NumBrokers(3))
	f := startFlow(t, b, b.Topic(t, 6))
	for range 5 {
		fake.ShufflePartitionLeaders()
		for was := fake.CoordinatorFor(f.group); fake.CoordinatorFor(f.group) == was; {
			fake.RehashCoordinators()
		}
		f.awaitProgress()
	}
	f.finish()
}
