package service

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// fake gives a test's first response that fits, which means what a real one would.
func (c *client) fake(b *card.Burst, r *request) (*reply, error) {
	plain, _ := url.PathUnescape(r.path) // fill has escaped it
	i := slices.IndexFunc(c.env.Responses, func(given card.Response) bool {
		samePath := given.Path == "" || given.Path == r.path || given.Path == plain
		return given.Service == c.name && (given.Method == "" || given.Method == r.method) && samePath
	})
	if i < 0 {
		b.Spoiled = fault.Refuse(fmt.Sprintf("the test has no response of %s to %s %s", c.service, r.method, r.path), "add one under responses")
		return nil, b.Spoiled
	}
	given := c.env.Responses[i]
	answer := &reply{status: given.Status, header: http.Header{}, body: given.Body}
	for name, value := range given.Headers {
		answer.header.Set(name, value)
	}
	if o := c.judgeReply(r, answer); o != done {
		return nil, c.failure(r, o, complaint(answer, o))
	}
	return answer, nil
}
