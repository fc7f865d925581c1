package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/wait"
	"kafka-adapter/internal/work"
	"kafka-adapter/security"
)

const (
	// A request is repeated a few times before its burst fails, because the next
	// try of the burst repeats every request that came before this one.
	watchAttempts = 3
	runAttempts   = 6
	// throttlePatience is how long one request may be throttled before that counts as an outage.
	throttlePatience = 15 * time.Minute
	// conflictPatience is how long after an attempt with no answer a 409 may mean that the service is still at work on it.
	conflictPatience = time.Minute
	// recallPatience is how long a request may still wait for its turn once the watch stops or gives up the partition.
	recallPatience = 2 * time.Second
)

// client is an open service, which all cards of a map share. It is safe for concurrent use.
type client struct {
	*service
	env       *card.Env
	transport *security.HTTPTransport // nil in a test
	gate      *gate
	answers   *cache
	counts    *card.Requests
	// found says that a GET has found something, and misses counts those that came before.
	found  atomic.Bool
	misses atomic.Int64
}

// do returns an answer that means done, or else an error whose class says what follows.
// It waits out throttling itself, so that a watch which is only throttled has no outage.
func (c *client) do(b *card.Burst, r *request) (*reply, error) {
	if c.env.Purpose == card.Test {
		return c.fake(b, r)
	}
	ctx, attempts := b.Context, runAttempts
	if c.env.Watch {
		attempts = watchAttempts
	}
	waiting, release := untilRecalled(ctx)
	defer release()
	began := time.Now()
	for failures, throttles := 0, 0; ; {
		if err := c.gate.pass(waiting); err != nil {
			return nil, cmp.Or(ctx.Err(), c.failure(r, throttled, errRecalled))
		}
		answer, o, cause := c.attempt(ctx, r)
		if o != done && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		c.counts.Update(c.name, o.count)
		switch o {
		case done:
			return answer, nil
		case bad, refused:
			return nil, c.failure(r, o, cause)
		case throttled:
			throttles++
			c.gate.hold(wait.AfterOutage(throttles)) // in case it has not said for how long
			if time.Since(began) > throttlePatience {
				return nil, c.failure(r, o, cause)
			}
		case failed:
			failures++
			if failures >= attempts || !wait.Sleep(waiting, wait.AfterOutage(failures)) {
				return nil, c.failure(r, o, cause)
			}
		}
	}
}

var errRecalled = errors.New("the request still waited for its turn when the watch let go of the message, which will be read again")

// untilRecalled returns the context for a request's waits. An attempt that is under way is not cut short by it.
func untilRecalled(ctx context.Context) (waiting context.Context, release func()) {
	waiting, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(work.Recall(ctx), func() { time.AfterFunc(recallPatience, cancel) })
	return waiting, func() {
		stop()
		cancel()
	}
}

// attempt sends a request once. The error is the cause of any outcome but done.
func (c *client) attempt(ctx context.Context, r *request) (*reply, outcome, error) {
	key := r.header.Get(keyHeader)
	answer, sent, err := c.exchange(ctx, r)
	if err != nil {
		c.gate.noteUnanswered(key, max(conflictPatience, 2*c.timeout))
		o, cause := judgeSilence(err)
		return nil, o, cause
	}
	o := c.judgeReply(r, answer)
	if o == bad && answer.status == http.StatusConflict && key != "" && c.gate.mayBeAtWork(key) {
		o = failed
	}
	if o == throttled || o == failed {
		c.gate.hold(retryAfter(answer.header))
	}
	if answer.status == http.StatusGatewayTimeout { // the service behind the gateway has not answered
		c.gate.noteUnanswered(key, conflictPatience)
	}
	if o == done && int64(len(answer.body)) > c.maxReply {
		return nil, blameSize(r), fault.Hint(
			fmt.Errorf("it answers %d with more than the limit of %d bytes", answer.status, c.maxReply), "raise the service's max_reply")
	}
	if r.wantsText {
		answer.toUTF8() // first, or a login in UTF-16 would not be found
	}
	c.conceal(answer, sent, r.values, o != done)
	if o != done {
		return nil, o, complaint(answer, o)
	}
	return answer, done, nil
}

// blameSize blames a message for too large a reply, unless every message makes the same request.
func blameSize(r *request) outcome {
	if r.computedPath || r.computedQuery || r.body != nil {
		return bad
	}
	return refused
}

// exchange also returns the headers as they were sent, with the login. It reads one byte past
// the reply's limit. It uses no http.Client, and so follows no redirect.
func (c *client) exchange(ctx context.Context, r *request) (_ *reply, sent http.Header, _ error) {
	ctx, cancel := context.WithTimeoutCause(ctx, c.timeout, errTimeout)
	defer cancel()
	out, err := http.NewRequestWithContext(ctx, r.method, c.url+r.path, bytes.NewReader(r.body))
	if err != nil {
		return nil, nil, fault.Refuse("the service's url and the path make no URL", "")
	}
	out.Header.Set("User-Agent", "kafka-adapter")
	maps.Copy(out.Header, r.header)
	response, err := c.transport.RoundTrip(out)
	if err != nil {
		return nil, nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, c.maxReply+1))
	if err != nil {
		return nil, nil, err
	}
	return &reply{status: response.StatusCode, header: response.Header, body: body}, response.Request.Header, nil
}

var errTimeout = errors.New("the service's timeout has passed")
