package security

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
)

// membership returns the id and the generation of a group's one member. Only a heartbeat tells the latter.
func membership(t *testing.T, judge *kafkatest.Broker, group string) string {
	t.Helper()
	ctx, client := kafkatest.Context(t), judge.Client(t)
	described, err := judge.Admin(t).DescribeGroups(ctx, group)
	must(t, err)
	members := described[group].Members
	if len(members) != 1 {
		t.Fatalf("group %s has %d members", group, len(members))
	}
	for generation := range int32(100) {
		reply, err := (&kmsg.HeartbeatRequest{Group: group, MemberID: members[0].MemberID, Generation: generation}).RequestWith(ctx, client)
		must(t, err)
		if reply.ErrorCode != kerr.IllegalGeneration.Code {
			return fmt.Sprint(members[0].MemberID, " in generation ", generation)
		}
	}
	return "a member in a late generation"
}

// The watches run side by side, because time has to pass for tickets to expire.
func TestWatchesOutliveTheirCredentials(t *testing.T) {
	const ticketLife, tokenLife = 15 * time.Second, 10 * time.Second
	r := newRig(t)
	judge, from := r.Broker.Broker, r.Topic(t, 1)
	tokens, keytabUser, cacheUser := secured.StartTokenServer(t, tokenLife, nil), r.Name(t), r.Name(t)

	type watch struct {
		*process
		to, group, member, trace string
	}
	watches := map[string]*watch{}
	for name, login := range map[string]func() string{
		"SCRAM":        func() string { return passwordLogin(t, "SCRAM-SHA-256", secured.Password) },
		"OAUTHBEARER":  func() string { return endpointLogin(t, tokens, secured.ClientSecret) },
		"keytab":       func() string { return r.keytabLogin(t, keytabUser, ticketLife) },
		"ticket cache": func() string { return r.cacheLogin(t, cacheUser, ticketLife) },
	} {
		if name == "OAUTHBEARER" && !secured.HasSignedTokens(t) {
			t.Log("this broker cannot verify signed tokens, so their renewal is left out")
			continue
		}
		w := &watch{to: r.Topic(t, 1), group: r.Name(t), trace: secured.File(t, "trace", "")}
		w.process = copyTopic(t, r.saslTLS(secured.Renewing)+login()+" -T+ '"+w.trace+"'", from, w.to, w.group)
		watches[name] = w
	}

	var sent []string
	producer := r.Client(t)
	send := func() {
		sent = append(sent, strconv.Itoa(len(sent)))
		must(t, producer.ProduceSync(kafkatest.Context(t), &kgo.Record{Topic: from, Value: []byte(sent[len(sent)-1])}).FirstErr())
	}
	caughtUp := func(name string, w *watch) {
		kafkatest.Eventually(t, "the watch with "+name, func() bool { return r.Committed(t, w.group, from)[0] == int64(len(sent)) })
	}
	send()
	for name, w := range watches {
		caughtUp(name, w)
		w.member = membership(t, judge, w.group)
	}

	// By the end, each connection has logged in at a time when no first ticket or token was acceptable.
	end := time.Now().Add(ticketLife + secured.ClockSkew + secured.SessionLife)
	for pace := time.Tick(50 * time.Millisecond); time.Now().Before(end); <-pace {
		send()
	}
	for name, w := range watches {
		caughtUp(name, w)
		if now := membership(t, judge, w.group); now != w.member {
			t.Errorf("%s: the group rebalanced, from %s to %s", name, w.member, now)
		}
		w.stop(t)
		wantValues(t, judge, w.to, sent...)
		trace := secured.Read(t, w.trace)
		wantNoSecret(t, "the trace", trace)
		if renewals := strings.Count(trace, `msg="logged in"`) - strings.Count(trace, "msg=connected"); renewals < 5 {
			t.Errorf("%s: only %d sessions were renewed on a live connection:\n%s", name, renewals, trace)
		}
	}
	for what, count := range map[string]int{
		"tokens": int(tokens.Issued.Load()), "keytab tickets": r.KDC.Issued(t, keytabUser), "cache tickets": r.KDC.Issued(t, cacheUser),
	} {
		if count < 3 && (what != "tokens" || watches["OAUTHBEARER"] != nil) {
			t.Errorf("only %d %s were issued", count, what)
		}
	}
}
