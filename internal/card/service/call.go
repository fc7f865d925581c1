package service

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// call is GET("HTTP", "NAME:/path").
type call struct {
	user
	literals []string
}

func parseCall(spec *card.CallSpec) (card.Card, error) {
	if spec.Put {
		return nil, fault.Refuse("PUT cannot call a service", "give the map an output with service: NAME")
	}
	name, path, _ := strings.Cut(spec.Literals[0], ":")
	if strings.HasPrefix(path, "//") || !strings.HasPrefix(path, "/") && !strings.HasPrefix(path, "?") {
		return nil, fault.Refuse("it must begin with a service's name, a colon and a path, so that no message can choose the host",
			`put the URL under services, and write "crm:/customers/" + id`)
	}
	s, err := named(spec.Source, name)
	if err != nil {
		return nil, err
	}
	c := &call{user: user{s}, literals: slices.Concat([]string{path}, spec.Literals[1:])}
	for _, literal := range c.literals {
		if err := checkLiteral(literal); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *call) Traits() card.Traits { return card.Traits{Location: c.service.String(), Asks: true} }

// Caller implements card.Callable.
func (c *call) Caller(_ context.Context, env *card.Env) (card.Caller, error) {
	opened, err := c.service.open(env)
	if err != nil {
		return nil, err
	}
	return &caller{client: opened, literals: c.literals}, nil
}

type caller struct {
	*client
	literals []string
}

func (c *caller) For(b *card.Burst, _ *card.Traffic) card.Invoke {
	return func(holes []string, _ []byte) ([]byte, error) {
		to, err := fill(c.literals, holes)
		if err != nil {
			return nil, err
		}
		if c.cache <= 0 {
			return c.get(b, to)
		}
		body, cached, err := c.answers.get(to.path, func() ([]byte, error) { return c.get(b, to) })
		if cached {
			c.counts.Update(c.name, func(s *card.ServiceStatus) { s.Cached++ })
		}
		return body, err
	}
}

func (c *caller) get(b *card.Burst, to target) ([]byte, error) {
	answer, err := c.do(b, &request{target: to, method: http.MethodGet, optional: true, wantsText: true})
	if err != nil {
		return nil, err
	}
	if isMissing(answer.status) {
		c.noteMiss(to)
		return nil, nil
	}
	c.found.Store(true)
	switch {
	case answer.unreadable != nil:
		return nil, fault.New(fault.BadInput, "%s: GET %s: the reply cannot be read: %w", c.service, to.pattern, answer.unreadable)
	case answer.body == nil:
		return []byte{}, nil
	}
	return answer.body, nil
}

// suspectMisses is how many calls may find nothing, before any has found something, until that looks like a wrong url.
const suspectMisses = 10

// noteMiss can only warn, since a wrong url and an unknown id may get the same answer.
func (c *caller) noteMiss(to target) {
	if !c.found.Load() && c.misses.Add(1) == suspectMisses {
		c.env.Warn(fmt.Sprintf("%s: each of the first %d GET calls has found nothing and given nil; check the service's url, and the path %s",
			c.service, suspectMisses, to.pattern))
	}
}
