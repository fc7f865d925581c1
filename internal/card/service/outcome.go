package service

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strings"

	"kafka-adapter/internal/card"
	"kafka-adapter/internal/fault"
)

// outcome is what an attempt's answer means.
type outcome int

const (
	done      outcome = iota
	throttled         // wait, with every other worker
	failed            // wait
	bad               // the message's fault
	refused           // needs a person
)

func (o outcome) count(s *card.ServiceStatus) {
	*[...]*uint64{&s.Done, &s.Throttled, &s.Failed, &s.Bad, &s.Refused}[o]++
}

// judgeReply does not take a web page for success: it comes from a login or a maintenance notice in front of the service.
// A request that changes something is not repeated then, in case the service did act on it.
// Nor does it take a page that says "not found" for an unknown id, since that is how web servers and gateways answer a wrong url.
func (s *service) judgeReply(r *request, answer *reply) outcome {
	_, listed := s.overrides[answer.status]
	switch {
	case !listed && isMissing(answer.status) && answer.isPage():
		return refused
	case listed || answer.status/100 != 2 || !answer.isPage():
		return s.judge(r, answer.status)
	case r.method == http.MethodGet:
		return failed
	}
	return refused
}

// judge is the table of answers.
func (s *service) judge(r *request, status int) outcome {
	meaning, listed := s.overrides[status]
	switch {
	case status == http.StatusTooManyRequests && (!listed || meaning == failed):
		return throttled
	case listed:
		return meaning
	case status/100 == 2:
		return done
	case status/100 == 5:
		return failed
	}
	switch status {
	case http.StatusRequestTimeout, http.StatusTooEarly:
		return failed
	case http.StatusBadRequest, http.StatusConflict, http.StatusPreconditionFailed, http.StatusRequestEntityTooLarge,
		http.StatusRequestURITooLong, http.StatusUnprocessableEntity, http.StatusRequestHeaderFieldsTooLarge:
		return bad
	}
	switch {
	case isMissing(status) && r.optional && (r.computedPath || r.computedQuery):
		return done
	case isMissing(status) && r.computedPath:
		return bad
	}
	return refused
}

func isMissing(status int) bool { return status == http.StatusNotFound || status == http.StatusGone }

// failure gives a cause the class and the exit code of its outcome.
func (s *service) failure(r *request, o outcome, cause error) error {
	down := fault.TargetDown
	if r.optional {
		down = fault.SourceDown
	}
	return o.mark(down, fmt.Errorf("%s: %s: %w", s, r, cause))
}

func (o outcome) mark(down fault.Kind, err error) error {
	switch o {
	case bad:
		return fault.New(fault.BadOutput, "%w", err)
	case refused:
		return fault.Mark(fault.NeedsPerson, fault.New(down, "%w", err))
	}
	return fault.Mark(fault.Wait, fault.New(down, "%w", err))
}

// maxExcerpt is how much of a reply an error quotes.
const maxExcerpt = 300

// complaint words an answer that is not done. It quotes no reply that concerns the login or another host.
func complaint(answer *reply, o outcome) error {
	status := answer.status
	err := errors.New(strings.TrimSpace(fmt.Sprintf("it answers %d %s", status, http.StatusText(status))))
	switch {
	case status/100 == 2 && answer.isPage():
		err = fault.Hint(fmt.Errorf("%w with a web page", err), "check the service's url and login, or list %d under its accept if it does answer with HTML", status)
	case o != refused:
	case isMissing(status) && answer.isPage():
		return fault.Hint(fmt.Errorf("%w with a web page", err),
			"check the service's url and the path; if that is its answer to an unknown id, list %d under bad, or under accept if the map only GETs from it", status)
	case status/100 == 3:
		return fault.Hint(err, "redirects are not followed, so give the final address in the service's url")
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fault.Hint(err, "check the service's login and its rights")
	case status == http.StatusProxyAuthRequired:
		return fault.Hint(err, "check the login in HTTPS_PROXY or HTTP_PROXY")
	default:
		err = fault.Hint(err, "check the service's url, the path and the method, or list %d under its accept, bad or wait", status)
	}
	if excerpt := bytes.TrimSpace(answer.body); len(excerpt) > 0 {
		return fmt.Errorf("%w: %.*q", err, maxExcerpt, excerpt)
	}
	return err
}

// judgeSilence says what follows an attempt that got no answer.
func judgeSilence(err error) (outcome, error) {
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return refused, fault.Hint(err, "check the service's url, or name its authority in %s", trustStore)
	}
	if _, ok := errors.AsType[tls.RecordHeaderError](err); ok {
		return refused, fault.Hint(err, "the service does not speak TLS there, so check its url")
	}
	// This is how crypto/tls reports an alert from the other side.
	if alert, ok := errors.AsType[*net.OpError](err); ok && alert.Op == "remote error" && !strings.Contains(alert.Err.Error(), "internal error") {
		return refused, fault.Hint(err, "check the client certificate under the service's tls")
	}
	if fault.Classify(err) == fault.NeedsPerson { // the login failed before the service was asked
		return refused, err
	}
	return failed, fmt.Errorf("no answer: %w", err)
}
