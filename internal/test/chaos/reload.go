package main

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"kafka-adapter/internal/test/chaos/check"
	"kafka-adapter/internal/test/chaos/member"
)

var (
	otherSetting = strings.NewReplacer("workers: 8", "workers: 9", "workers: 9", "workers: 8", "linger.ms=4", "linger.ms=5", "linger.ms=5", "linger.ms=4")
	restarted    = regexp.MustCompile(`reloaded.* started=[1-9]`)
)

// reload changes a setting in a launcher's own file and sends SIGHUP. The launcher must then restart its watches.
func (r *run) reload(ctx context.Context, w *workload, m *member.Member) error {
	// SIGHUP ends a process that has only just started. One that has logged a line is past that.
	err := r.await(ctx, func(context.Context) error {
		if len(m.LogOfLife()) == 0 {
			return fmt.Errorf("%s logs nothing", m.Name)
		}
		return nil
	})
	if err != nil {
		w.note(check.Stuck, err)
		return nil
	}
	path := filepath.Join(r.dir, m.Name+launcherSuffix)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(otherSetting.Replace(string(text))), 0o600); err != nil {
		return err
	}
	before, exits := m.Log(), len(m.Exits())
	m.Hangup()
	err = r.await(ctx, func(context.Context) error {
		// An exit is judged with the others, at the end.
		if !restarted.Match(bytes.TrimPrefix(m.Log(), before)) && len(m.Exits()) == exits {
			return fmt.Errorf("%s has not restarted its watch on SIGHUP", m.Name)
		}
		return nil
	})
	if err != nil && ctx.Err() == nil {
		w.note(check.Stuck, err)
	}
	return nil
}
