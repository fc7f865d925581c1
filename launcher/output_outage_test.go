package launcher_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/faultproxy"
	"kafka-adapter/launcher"
)

// Each fault strikes the outputs' brokers alone, and returns what ends it.
func refuse(t *testing.T, proxy *kafkatest.Proxy) func() {
	proxy.Refuse()
	return func() { must(t, proxy.Accept()) }
}

func freeze(_ *testing.T, proxy *kafkatest.Proxy) func() { return proxy.Silence().Remove }

func loseReplicas(_ *testing.T, proxy *kafkatest.Proxy) func() {
	return proxy.Inject(faultproxy.Rule{
		Keys: faultproxy.On(kmsg.Produce), Times: faultproxy.Always, Answer: faultproxy.Failing(kerr.NotEnoughReplicas),
	}).Remove
}

// awaitOutage waits for an outage whose reason has all the parts.
func (r *running) awaitOutage(parts ...string) {
	r.t.Helper()
	began := time.Now()
	status := r.awaitState(launcher.StateOutage)
	r.t.Logf("after %v: %s", time.Since(began).Round(100*time.Millisecond), status.Reason)
	equal(r.t, "ready", status.Ready, false)
	for _, part := range parts {
		contains(r.t, status.Reason, part)
	}
}

func (r *rig) watchOfOutputs(dir, outputs string) launcher.Watch {
	path := filepath.Join(dir, "map.yaml")
	text := "inputs:\n  - {name: n, format: text, kafka: -SRV $SRV -TP $IN -GID $GROUP}\noutputs:\n  - " + outputs
	must(r.t, os.WriteFile(path, []byte(r.expand(text)), 0o600))
	loaded, err := launcher.LoadMap(path, "", nil)
	must(r.t, err)
	return launcher.Watch{Name: "test", Map: loaded}
}

func TestAWatchShowsThatItsOutputsBrokerIsAway(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		strike func(*testing.T, *kafkatest.Proxy) func()
		output string
		busy   bool
	}{
		"down while idle":           {refuse, "", false},
		"frozen while idle":         {freeze, "-TID $GROUP", false},
		"down in a commit":          {refuse, "-TID $GROUP", true},
		"frozen in a commit":        {freeze, "", true},
		"short of in-sync replicas": {loseReplicas, "", true},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, 1)
			behind, proxy := r.Proxied(t)
			l := start(t, r.watch("", "-SRV "+behind.Addr()+" "+c.output, copyEvent))
			r.fill(0, 1, 1, 1)
			l.awaitMessages(1)

			mend := c.strike(t, proxy)
			if c.busy {
				r.fill(1, 1, 1, 1)
			}
			l.awaitOutage("output 1")
			mend()
			if !c.busy {
				l.awaitState(launcher.StateRunning)
				r.fill(1, 1, 1, 1)
			}
			r.awaitDrained()
			l.awaitState(launcher.StateRunning)
			r.checkExactlyOnce(2)
		})
	}
}

func TestAWatchShowsThatTheBrokerOfAComputedPUTIsAway(t *testing.T) {
	r := newRig(t, 1)
	behind, proxy := r.Proxied(t)
	output := fmt.Sprintf(`{file: out.txt, format: text, rule: 'PUT("KAFKA", "-SRV %s -TP " + n.value, "x")'}`, behind.Addr())
	l := start(t, r.watchOfOutputs(t.TempDir(), output))
	r.put(0, r.out)
	l.awaitMessages(1)
	mend := refuse(t, proxy)
	l.awaitOutage("PUT")
	mend()
	l.awaitState(launcher.StateRunning)
}

func TestOnlyTheBrokersOfAnOutputsPartitionsCount(t *testing.T) {
	r := newRig(t, 1)
	other, cluster := kafkatest.Fake(t, kfake.NumBrokers(2))
	topic := other.Topic(t, 2)
	must(t, cluster.MoveTopicPartition(topic, 0, 0))
	must(t, cluster.MoveTopicPartition(topic, 1, 1))
	// Broker 1 hangs up on every request.
	cluster.Control(func(kmsg.Request) (kmsg.Response, error, bool) {
		cluster.KeepControl()
		if cluster.CurrentNode() == 1 {
			return nil, os.ErrClosed, true
		}
		return nil, nil, false
	})
	servers := "-SRV " + strings.Join(cluster.ListenAddrs(), ",")
	spared := start(t, r.watch("-GID $GROUP-spared", servers+" -TP "+topic+":0", copyEvent))
	spared.awaitState(launcher.StateRunning)
	struck := start(t, r.watch("", servers+" -TP "+topic, copyEvent))
	struck.awaitOutage(cluster.ListenAddrs()[1])

	must(t, cluster.MoveTopicPartition(topic, 1, 0))
	struck.awaitState(launcher.StateRunning)
	if log := spared.log.String(); strings.Contains(log, "msg=outage") {
		t.Errorf("a broker that the output does not need gave an outage:\n%s", log)
	}
}

func TestAnIdleWatchShowsThatItsOutputsFolderHasGone(t *testing.T) {
	r, dir := newRig(t, 1), t.TempDir()
	outbox := filepath.Join(dir, "outbox")
	must(t, os.Mkdir(outbox, 0o700))
	l := start(t, r.watchOfOutputs(dir, "{file: outbox/out.txt, format: text, rule: n.value}"))
	l.awaitState(launcher.StateRunning)
	must(t, os.RemoveAll(outbox))
	l.awaitOutage("output 1", "its folder is missing")
	must(t, os.Mkdir(outbox, 0o700))
	l.awaitState(launcher.StateRunning)
	r.put(0, "a")
	l.awaitMessages(1)
}
