package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// ruleWatch copies $IN to $OUT through a rule, with the given look-up cards.
func (r *rig) ruleWatch(t *testing.T, name, rule, lookups string) launcher.Watch {
	t.Helper()
	path := filepath.Join(t.TempDir(), "map.yaml")
	text := `{inputs: [{name: order, format: text, kafka: "-SRV $SRV -TP $IN -GID $GROUP-` + name + ` -AOR earliest"}, ` + lookups + `],
 outputs: [{format: text, kafka: "-SRV $SRV -TP $OUT", rule: '` + rule + `'}]}`
	must(t, os.WriteFile(path, []byte(r.expand(text)), 0o600))
	m, err := launcher.LoadMap(path, "", nil)
	must(t, err)
	return launcher.Watch{Name: name, Map: m}
}

func TestMistakesBesideAComputedPieceAreFoundBeforeAnyMessage(t *testing.T) {
	r := newRig(t, 1)
	l := start(t, r.ruleWatch(t, "w", "order.value", ""))
	l.awaitPartitions(1)
	for rule, want := range map[string]string{
		`PUT("KAFKA", "-SRV $SRV -TID own -TP to-" + order.value, "x")`:              "-TID of its own",
		`PUT("KAFKA", "-SRV $SRV -TP to -TID own-" + order.value, "x")`:              "-TID of its own",
		`PUT("KAFKA", "-SRV $SRV -SP SSL -TSL none.pem -TP to-" + order.value, "x")`: "none.pem",
		`GET("KAFKA", "-SRV $SRV -SP SSL -TSL none.pem -TP from-" + order.value)`:    "none.pem",
		`GET("KAFKA", "-SRV $SRV -GID other -TP from-" + order.value)`:               "one burst at a time",
		`GET("KAFKA", "-SRV $SRV -OCS auto -TP from -GID other-" + order.value)`:     "-OCS auto",
	} {
		bad := r.ruleWatch(t, "w", rule, "")
		contains(t, fmt.Sprint(l.Reload(bad)), want)
		fresh, err := launcher.New(launcher.Options{UntilIdle: time.Millisecond}, bad)
		must(t, err)
		contains(t, fmt.Sprint(fresh.Run(kafkatest.Context(t))), want)
	}
}

func TestAReloadReadsASlowLookUpTopicToItsEnd(t *testing.T) {
	r := newRig(t, 1)
	slow, proxy := r.Proxied(t)
	table := r.Topic(t, 1)
	for _, row := range []string{"1", "2", "3", "4", "5", "6", "not json"} {
		r.Produce(t, kafkatest.Records(table, row)...)
	}
	l := start(t, r.ruleWatch(t, "w", "order.value", ""))
	l.awaitPartitions(1)

	// One row for each fetch, so the bad one comes after 7 s.
	proxy.Inject(faultproxy.Rule{Keys: faultproxy.On(kmsg.Fetch), Times: faultproxy.Always, Reply: faultproxy.Delay, Delay: time.Second})
	lookup := fmt.Sprintf(`{name: rows, format: json, kafka: "-SRV %s -TP %s -AP fetch.max.bytes=1 max.partition.fetch.bytes=1"}`, slow.Addr(), table)
	contains(t, fmt.Sprint(l.Reload(r.ruleWatch(t, "w", "order.value", lookup))), "input 2 (rows)")
	r.put(0, "a")
	l.awaitMessages(1)
	equal(t, "starts", strings.Count(l.log.String(), "msg=starting"), 1)
}

func TestABrokerThatIsAwayNeitherBlocksAReloadNorHidesAMistake(t *testing.T) {
	r := newRig(t, 1)
	away, proxy := r.Proxied(t)
	proxy.Silence()
	l := start(t, r.ruleWatch(t, "w", "order.value", ""))
	l.awaitPartitions(1)
	r.Produce(t, kafkatest.Records(r.out, "not json")...)

	silent := `{name: silent, format: json, kafka: "-SRV ` + away.Addr() + ` -TP rows"}`
	broken := `{name: broken, format: json, kafka: "-SRV $SRV -TP $OUT"}`
	contains(t, fmt.Sprint(l.Reload(r.ruleWatch(t, "v", "order.value", silent), r.ruleWatch(t, "w", "order.value", silent+", "+broken))), "watch w: input 3 (broken)")
	must(t, l.Reload(r.ruleWatch(t, "w", "order.value", silent)))
	contains(t, l.log.String(), "input 2 (silent)")
}
