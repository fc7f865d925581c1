// Package check tries a command string against a cluster step by step, and
// names the likely fix for a step that fails. It writes nothing and joins no group.
package check

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/internal/client/cluster"
	"kafka-adapter/internal/client/wire"
	"kafka-adapter/internal/fault"
)

// Status is the outcome of a step.
type Status string

// The outcomes. A warning does not stand in the way of a GET or a PUT.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Step is one finding.
type Step struct {
	Name    string `json:"step"`
	Subject string `json:"subject,omitempty"`
	Status  Status `json:"status"`
	Detail  string `json:"detail"`
	Fix     string `json:"fix,omitempty"`
}

// Report is every finding, in order.
type Report struct {
	OK    bool   `json:"ok"`
	Steps []Step `json:"steps"`
}

// Opener returns the cluster of a connection, with its credentials loaded.
type Opener func(commands.Connection) (*cluster.Cluster, error)

type checker struct {
	plan    *Plan
	cluster *cluster.Cluster
	config  *wire.Config
	show    func(Step)
	steps   []Step
}

// Run calls show with each step as it ends. The error is nil if no step failed.
func Run(ctx context.Context, plan *Plan, open Opener, show func(Step)) (Report, error) {
	c := &checker{plan: plan, show: func(step Step) {
		if ctx.Err() == nil {
			show(step)
		}
	}}
	kind := fault.SourceDown
	if plan.side == commands.ProducerSide {
		kind = fault.TargetDown
	}
	var err error
	if c.cluster, err = open(plan.connection); err != nil {
		kind = fault.Usage
		c.fail("files", "", err)
	} else {
		c.config = &c.cluster.Config().Config
		c.checkCluster(ctx)
	}
	c.checkSchemas(ctx)
	failed := slices.IndexFunc(c.steps, func(step Step) bool { return step.Status == Failed })
	switch {
	case ctx.Err() != nil:
		err = ctx.Err()
	case failed >= 0:
		err = fault.New(kind, "the check failed at the step %q", c.steps[failed].Name)
	}
	return Report{OK: err == nil, Steps: c.steps}, err
}

func (c *checker) checkCluster(ctx context.Context) {
	conn := c.checkSeeds(ctx)
	if conn == nil {
		return
	}
	defer conn.Close()
	matches, err := c.resolvePatterns(ctx)
	if err != nil {
		c.fail("cluster", "", err)
		return
	}
	described, err := c.describe(ctx, conn)
	if err != nil {
		c.fail("cluster", "", err)
		return
	}
	brokers := c.checkBrokers(ctx, conn.Addr(), described)
	c.checkVersions(conn)
	c.checkPatterns(matches)
	for _, use := range c.plan.topics {
		c.checkTopic(ctx, use, described)
	}
	if brokers {
		c.checkGroup(ctx)
		c.checkTransactionalID(ctx)
	}
}

func (c *checker) add(step Step) {
	c.steps = append(c.steps, step)
	c.show(step)
}

func (c *checker) pass(name, subject, format string, args ...any) {
	c.add(Step{Name: name, Subject: subject, Status: OK, Detail: fmt.Sprintf(format, args...)})
}

func (c *checker) note(status Status, name, subject string, err error) {
	c.add(Step{Name: name, Subject: subject, Status: status, Detail: err.Error(), Fix: fault.HintOf(err)})
}

func (c *checker) fail(name, subject string, err error) { c.note(Failed, name, subject, err) }

func problem(detail, fix string) error { return fault.Hint(errors.New(detail), "%s", fix) }

// Lines returns the step as a person reads it.
func (s Step) Lines() []string {
	status, detail := string(s.Status), s.Detail
	if s.Status == Failed {
		status = "FAILED"
	}
	if s.Subject != "" && s.Status == OK { // an error names its subject itself
		detail = s.Subject + ": " + detail
	}
	lines := []string{fmt.Sprintf("%-8s %-12s %s", status, s.Name, detail)}
	if s.Fix != "" {
		lines = append(lines, fmt.Sprintf("%-8s %-12s %s", "", "fix", s.Fix))
	}
	return lines
}
