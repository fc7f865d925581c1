package commands

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

// check holds the settings against each other, and derives those that follow from others.
func (d *draft) check() error {
	if d.gaps != (gaps{}) {
		return d.checkAroundGaps()
	}
	if err := cmp.Or(d.checkSecurity(), d.checkSchemas()); err != nil {
		return err
	}
	return d.checkValues()
}

// checkValues is the part of check that a computed value can bear on.
func (d *draft) checkValues() error {
	steps := []func(*draft) error{
		(*draft).checkConnection, (*draft).checkReadTopics, (*draft).checkCatchUp,
		(*draft).settleSpan, (*draft).settleReset, (*draft).settleLogical, (*draft).settleHeartbeat, (*draft).checkGroupProtocol, (*draft).checkLayout,
	}
	if d.side == ProducerSide {
		steps = []func(*draft) error{
			(*draft).checkConnection, (*draft).checkWrittenTopics, (*draft).checkCatchUp,
			(*draft).settleIdempotence, (*draft).checkDelivery, (*draft).checkLayout,
		}
	}
	for _, step := range steps {
		if err := step(d); err != nil {
			return err
		}
	}
	return nil
}

func (d *draft) checkSecurity() error {
	if err := d.security.Check(); err != nil {
		return fault.Default(fault.Usage, err)
	}
	if d.prefixTLS && !d.security.Protocol.UsesTLS() || d.prefixSASL && !d.security.Protocol.UsesSASL() {
		return fault.Refuse(fmt.Sprintf("%v has the prefix of a secured listener, but the protocol is %s", d.entry("-SRV"), d.security.Protocol),
			"a prefix sets nothing: name the protocol with -SP")
	}
	// Properties such as ssl.protocol leave no mark on the settings, yet show that security was meant.
	for _, e := range d.entries {
		if e != nil && d.security.Protocol == security.Plaintext && !d.given("-SP") && isSecurityKey(e.name) {
			return fault.Refuse(e.String()+" would go unused, since the protocol is PLAINTEXT", "name the protocol with -SP or security.protocol")
		}
	}
	return nil
}

func (d *draft) checkConnection() error {
	if len(d.servers) == 0 {
		return fault.Refuse("no broker is named", "add -SRV host:port, or bootstrap.servers in an -APF file")
	}
	c := &d.connection
	switch {
	case c.RetryBackoff <= c.RetryBackoffMax:
		return nil
	case d.given("retry.backoff.max.ms"):
		return d.derive("retry.backoff.ms", inMillis(c.RetryBackoffMax), "lowered to retry.backoff.max.ms")
	}
	return d.derive("retry.backoff.max.ms", inMillis(c.RetryBackoff), "raised to retry.backoff.ms")
}

func inMillis(duration time.Duration) string { return strconv.FormatInt(duration.Milliseconds(), 10) }

func (d *draft) checkReadTopics() error {
	if len(d.topics) == 0 && !d.noTopic {
		return fault.Refuse("no topic is named", "add -TP topic")
	}
	if !d.readOnly && slices.ContainsFunc(d.topics, func(t Topic) bool { return t.Name == d.consumer.ErrorTopic }) {
		return fault.Refuse(d.entry("-ETP").String()+" is also read by -TP, so failed messages would go round for ever", "give errors a topic of their own")
	}
	return nil
}

func (d *draft) checkWrittenTopics() error {
	switch {
	case slices.ContainsFunc(d.topics, Topic.isPattern):
		return fault.Refuse(d.entry("-TP").String()+" is a pattern, which only a consumer takes", "name the topic to write to")
	case len(d.topics) == 0 && d.layout.Version == 1 && !d.noTopic:
		return fault.Refuse("no topic is named, and a version 1 header holds none", "add -TP topic, or use -HDR 2 or 3")
	case len(d.topics) == 0 && d.layout.Version == 0 && !d.noTopic:
		return fault.Refuse("no topic is named", "add -TP topic, or -HDR 2 or 3 to take it from each message")
	case len(d.topics) > 1 && d.catchUp == "":
		return fault.Refuse(d.entry("-TP").String()+" names several topics or partitions, and a producer takes one",
			"name one, or leave -TP out and let -HDR 2 or 3 carry each message's own")
	}
	for _, topic := range d.topics {
		if topic.Offset != Unnamed || topic.Partition == EveryPartition {
			return fault.Refuse(d.entry("-TP").String()+" has a form that only a consumer takes", "write topic or topic:partition")
		}
	}
	return nil
}

func (d *draft) checkCatchUp() error {
	switch {
	case d.catchUp == "" || len(d.topics) == 0 && d.noTopic:
		return nil
	case slices.ContainsFunc(d.topics, func(t Topic) bool { return t.Partition >= 0 }):
		return fault.Refuse("-CU switches between whole topics, but "+d.entry("-TP").String()+" names a partition", "name the topics only")
	case slices.ContainsFunc(d.topics, Topic.isPattern):
		return fault.Refuse("-CU switches between topics in the order given, but "+d.entry("-TP").String()+" has a pattern", "name each topic")
	case len(d.topics) < 2:
		return fault.Refuse(d.entry("-CU").String()+" needs two topics or more to switch between", "name them all, as in -TP metrics-a metrics-b")
	}
	return nil
}

// settleReset starts at the oldest message where the end would be of no use, or would skip messages for good.
func (d *draft) settleReset() error {
	c := d.consumer
	c.Topics, c.CommitGiven = d.topics, d.commitGiven()
	switch {
	case d.entry("-AOR") != nil:
		return nil
	case c.Listen == 0:
		return d.derive("-AOR", string(ResetEarliest), "default under -LSN 0")
	case c.Commits():
		return d.derive("-AOR", string(ResetEarliest), "default when offsets are stored")
	}
	return nil
}

func (d *draft) settleLogical() error {
	for _, name := range []string{"-LMC", "-LMS"} {
		if d.entry(name) != nil && !d.layout.Logical {
			return d.derive("-LMM", "on", "implied by "+name)
		}
	}
	return nil
}

// settleHeartbeat fits three heartbeats into a session where only one of the two is given.
func (d *draft) settleHeartbeat() error {
	const heartbeat, session, beats = "heartbeat.interval.ms", "session.timeout.ms", 3
	c := &d.consumer
	switch both := d.given(heartbeat) && d.given(session); {
	case both && c.Heartbeat >= c.SessionTimeout:
		return fault.Refuse(fmt.Sprintf("%v is not below %v", d.entry(heartbeat), d.entry(session)), "make it a third of the session or less")
	case both || beats*c.Heartbeat <= c.SessionTimeout:
		return nil
	case d.given(session):
		return d.derive(heartbeat, inMillis(max(c.SessionTimeout/beats, time.Millisecond)), "a third of "+session)
	}
	return d.derive(session, inMillis(min(beats*c.Heartbeat, longestTimeout)), "three times "+heartbeat)
}

func (d *draft) settleIdempotence() error {
	// A broker remembers the last five batches of a producer, and can tell a repeat only among those.
	const mostInFlight = 5
	delivery := &d.producer.Delivery
	asked := d.entry("-TID")
	switch {
	case asked != nil && !delivery.Idempotent:
		return fault.Refuse(fmt.Sprintf("%v needs idempotence, which %v turns off", asked, d.entry("-EI")), "remove one of them")
	case !delivery.Idempotent:
		return nil
	case asked == nil && d.given("-EI"):
		asked = d.entry("-EI")
	}
	var obstacle *entry
	var need string
	switch {
	case delivery.Acks != -1:
		obstacle, need = d.entry("-ACK"), "-ACK all"
	case delivery.Retries == 0:
		obstacle, need = d.entry("-RET"), "retries"
	case delivery.MaxInFlight > mostInFlight:
		obstacle, need = d.entry(inFlightKey), "at most 5 requests in flight"
	default:
		return nil
	}
	switch {
	case asked != nil:
		return fault.Refuse(fmt.Sprintf("%v needs %s, which %v rules out", asked, need, obstacle), "remove one of them")
	case obstacle.setting.property == inFlightKey:
		d.warn("%v is lowered to 5, so that a retry cannot double a message; -EI false lifts the limit", obstacle)
		return d.derive(inFlightKey, strconv.Itoa(mostInFlight), "lowered for idempotence")
	}
	return d.derive("-EI", "false", "default under "+obstacle.setting.name+" "+obstacle.shown())
}

func (d *draft) checkDelivery() error {
	delivery := &d.producer.Delivery
	if d.producer.AckFile != "" && delivery.Acks == 0 {
		return fault.Refuse(fmt.Sprintf("-ACKFILE would stay empty, since under %v brokers report no offsets", d.entry("-ACK")), "use -ACK 1 or all")
	}
	if delivery.Linger >= delivery.Timeout {
		return fault.Refuse(d.entry("-LM").String()+" is not below delivery.timeout.ms, so messages would expire unsent", "lower it, or raise the timeout")
	}
	return nil
}

func (d *draft) checkLayout() error {
	if d.layout.FormulaTotal && d.layout.Version != 3 {
		d.warn("-HSZ has no effect without -HDR 3")
	}
	return nil
}
