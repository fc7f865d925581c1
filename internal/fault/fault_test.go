package fault_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	"kafka-adapter/internal/fault"
)

func TestKindAndHintSurviveWrapping(t *testing.T) {
	err := fault.Hint(fault.New(fault.BadInput, "frame 2: %w", io.ErrUnexpectedEOF), "check -HDR")
	err = fault.Default(fault.TargetDown, fmt.Errorf("put: %w", err))
	if got := fault.ExitCode(err); got != 8 {
		t.Errorf("exit code %d, want 8", got)
	}
	if got, want := fault.Describe(err), "put: frame 2: unexpected EOF; check -HDR"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if !errors.Is(err, io.ErrUnexpectedEOF) || !fault.IsData(err) {
		t.Errorf("%v lost its cause or its kind", err)
	}
}

func TestOnlyDataFaultsBlameTheMessage(t *testing.T) {
	for code, err := range map[int]error{
		0:  nil,
		1:  fault.Default(fault.BadOutput, fmt.Errorf("run: %w", context.Canceled)),
		9:  fault.Default(fault.TargetDown, io.EOF),
		12: fault.New(fault.SourceDown, "no broker"),
	} {
		if got := fault.ExitCode(err); got != code || fault.IsData(err) {
			t.Errorf("%v: exit code %d, data fault %t; want %d, false", err, got, fault.IsData(err), code)
		}
	}
}

func TestWhatFollowsAnError(t *testing.T) {
	refused, moved := fault.Sentinel(fault.NeedsPerson, "refused"), fault.Sentinel(fault.InDoubt, "moved")
	for name, c := range map[string]struct {
		err  error
		want fault.Class
	}{
		"nothing":               {nil, fault.Unclassified},
		"a bare error":          {io.EOF, fault.Unclassified},
		"a timeout":             {context.DeadlineExceeded, fault.Wait},
		"an input that is down": {fault.Default(fault.SourceDown, io.EOF), fault.Wait},
		"a refused login":       {fault.New(fault.SourceDown, "input 1: %w", refused), fault.NeedsPerson},
		"a wrong command":       {fault.New(fault.Usage, "no -TP"), fault.NeedsPerson},
		"a rebalance":           {fault.Default(fault.TargetDown, moved), fault.InDoubt},
		"the graver of two":     {fmt.Errorf("%w; %w", moved, refused), fault.NeedsPerson},
		"a refused message":     {fault.New(fault.BadOutput, "%w", context.DeadlineExceeded), fault.BadData},
		"a mark over a kind":    {fault.Mark(fault.Wait, fault.New(fault.BadInput, "%w", refused)), fault.Wait},
		"a first contact":       {fault.Default(fault.SourceDown, fault.UnlessOutage(io.EOF)), fault.NeedsPerson},
	} {
		if got := fault.Classify(c.err); got != c.want {
			t.Errorf("%s: class %d, want %d", name, got, c.want)
		}
	}
}
