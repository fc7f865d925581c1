package maptest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/cli/console"
	"kafka-adapter/internal/config/suggest"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/rules"
)

// maxLines is how much of one test's difference is printed.
const maxLines = 40

// Options are those of the test verb.
type Options struct {
	Resources commands.Resources
	JUnit     string // a file for the report, or ""
	Update    bool   // write what the maps gave into the tests that expect something else
}

// suite is the results of one file. A file that cannot be loaded has one, which is broken.
type suite struct {
	path     string
	results  []result
	warnings []string
}

type result struct {
	name, place string
	took        time.Duration
	problems    []string
	broken      bool
	log         string        // warnings, and a program's standard error
	observed    []expectation // what --update writes, if that would mend the test
}

// Run runs the test files at paths, and those in and below the folders among them.
func Run(ctx context.Context, con *console.Console, paths []string, o Options) error {
	files, err := discover(paths)
	if err != nil {
		return err
	}
	var suites []suite
	var total, failed, broken int
	for _, path := range files {
		s := runFile(ctx, path, o)
		if ctx.Err() != nil {
			return fault.New(fault.Interrupted, "interrupted")
		}
		for _, r := range s.results {
			switch {
			case r.broken:
				broken++
				continue
			case len(r.problems) > 0:
				failed++
			}
			total++
		}
		if err := s.print(con); err != nil {
			return err
		}
		suites = append(suites, s)
	}
	if o.JUnit != "" {
		if err := writeJUnit(o.JUnit, suites); err != nil {
			return err
		}
	}
	if err := con.Printf("%d passed, %d failed\n", total-failed, failed); err != nil {
		return err
	}
	switch {
	case broken > 0:
		return fault.New(fault.Load, "%s could not be used", suggest.Count(broken, "test file"))
	case failed > 0:
		return fault.New(fault.Failed, "%d of %s failed", failed, suggest.Count(total, "test"))
	}
	return nil
}

func discover(paths []string) (files []string, _ error) {
	if len(paths) == 0 {
		paths = []string{"."}
	}
	for _, root := range paths {
		info, err := os.Stat(root)
		if err != nil {
			return nil, fault.Default(fault.Load, err)
		}
		if !info.IsDir() {
			files = append(files, root)
			continue
		}
		before := len(files)
		err = fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
			switch name := strings.ToLower(filepath.Base(path)); {
			case err != nil || path == ".":
				return err
			case strings.HasPrefix(name, ".") && entry.IsDir():
				return fs.SkipDir
			case !strings.HasPrefix(name, ".") && !entry.IsDir() && (strings.HasSuffix(name, ".test.yaml") || strings.HasSuffix(name, ".test.yml")):
				files = append(files, filepath.Join(root, path))
			}
			return nil
		})
		if err != nil {
			return nil, fault.New(fault.Load, "%s: %w", root, err)
		}
		if len(files) == before {
			return nil, fault.New(fault.Load, "there is no *.test.yaml file in or below %s", root)
		}
	}
	return files, nil
}

func runFile(ctx context.Context, path string, o Options) suite {
	s := suite{path: path}
	f, err := Load(path, o.Resources)
	if err == nil {
		// One observer serves all the tests, since any of them may have a field that the others lack.
		f.options.Observer = new(rules.Observer)
		for _, t := range f.tests {
			s.results = append(s.results, f.run(ctx, t))
		}
		s.warnings = f.options.Observer.Unmet()
		if o.Update && ctx.Err() == nil {
			err = update(path, s.results)
		}
	}
	if err != nil {
		s.results = append(s.results, result{name: "the file", place: path, problems: []string{fault.Describe(err)}, broken: true})
	}
	return s
}

func (f *File) run(ctx context.Context, t test) result {
	r, start := result{name: t.name, place: t.place}, time.Now()
	var warnings, stderr bytes.Buffer
	var outcome *mapOutcome
	m, err := mapping.Load(f.mapPath, f.options)
	if err == nil {
		outcome, err = rehearse(ctx, m, f.options.Observer, t.fixture, &card.Env{Log: slog.New(slog.NewTextHandler(&warnings, &slog.HandlerOptions{ReplaceAttr: withoutTime})), Stderr: &stderr})
	}
	switch {
	case err != nil && t.fails == "":
		r.problems = []string{"the map failed: " + fault.Describe(err)}
	case err != nil && !strings.Contains(err.Error(), t.fails):
		r.problems = []string{fmt.Sprintf("want a failure with %q, got: %s", t.fails, fault.Describe(err))}
	case err == nil && t.fails != "":
		r.problems = []string{fmt.Sprintf("want a failure with %q, but the map succeeded", t.fails)}
	case err == nil:
		r.check(ctx, t, outcome)
	}
	r.took, r.log = time.Since(start), warnings.String()+stderr.String()
	return r
}

func withoutTime(_ []string, a slog.Attr) slog.Attr {
	if a.Key == slog.TimeKey {
		return slog.Attr{}
	}
	return a
}

func (r *result) check(ctx context.Context, t test, outcome *mapOutcome) {
	names, outputs := namesIn(outcome), t.outputs
	if t.unchecked {
		r.problems = []string{"the test expects nothing: give it outputs or fails, or let --update write its outputs"}
		for _, name := range names {
			outputs = append(outputs, expectation{name: name})
		}
	}
	var observed []expectation
	for _, e := range outputs {
		written := writtenTo(outcome, e.name)
		got, err := observe(ctx, written, e.want)
		results, isComputed := outcome.Computed[e.name]
		if isComputed {
			got = narrow(record.NewList(results), e.want)
		}
		if err != nil {
			r.problems = append(r.problems, e.name+": "+fault.Describe(err))
			return
		}
		lines := differences(e.name, e.want, got)
		if len(lines) > 0 || t.unchecked {
			observed = append(observed, expectation{e.name, got})
		}
		if t.unchecked {
			continue
		}
		if len(lines) > 0 && !isComputed && len(names) > 0 && len(written.Sent) == 0 && !slices.Contains(names, e.name) {
			lines = append(lines, "the map wrote to "+strings.Join(names, ", "))
		}
		r.problems = append(r.problems, lines...)
	}
	r.observed = observed
}

func (s *suite) print(con *console.Console) error {
	var text strings.Builder
	for _, r := range s.results {
		switch {
		case len(r.problems) == 0 && r.observed != nil:
			fmt.Fprintf(&text, "updated  %s: %s\n", s.path, r.name)
			continue
		case len(r.problems) == 0:
			fmt.Fprintf(&text, "ok    %s: %s\n", s.path, r.name)
			continue
		}
		fmt.Fprintf(&text, "FAIL  %s: %s\n", cmp.Or(r.place, s.path), r.name)
		lines := slices.Clone(r.problems)
		if len(lines) > maxLines {
			lines = append(lines[:maxLines], fmt.Sprintf("and %d more", len(lines)-maxLines))
		}
		for line := range strings.Lines(strings.Join(lines, "\n") + "\n" + r.log) {
			fmt.Fprintf(&text, "      %s\n", strings.TrimRight(line, "\r\n"))
		}
	}
	for _, warning := range s.warnings {
		fmt.Fprintf(&text, "warning  %s: %s\n", s.path, warning)
	}
	return con.Printf("%s", console.PrintableLines(text.String()))
}
