package maptest

import (
	"encoding/xml"
	"fmt"
	"strings"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/safefile"
)

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Log     string        `xml:"system-err,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

func writeJUnit(path string, suites []suite) error {
	var report struct {
		XMLName xml.Name     `xml:"testsuites"`
		Suites  []junitSuite `xml:"testsuite"`
	}
	for _, s := range suites {
		out := junitSuite{Name: s.path, Tests: len(s.results)}
		for _, r := range s.results {
			c := junitCase{Name: r.name, Class: s.path, Seconds: fmt.Sprintf("%.3f", r.took.Seconds()), Log: r.log}
			if len(r.problems) > 0 {
				problem := &junitProblem{Message: r.problems[0], Text: strings.Join(r.problems, "\n")}
				if r.broken {
					c.Error = problem
					out.Errors++
				} else {
					c.Failure = problem
					out.Failures++
				}
			}
			out.Cases = append(out.Cases, c)
		}
		report.Suites = append(report.Suites, out)
	}
	data, err := xml.MarshalIndent(report, "", "  ")
	if err != nil {
		return err
	}
	return replaceFile(path, []byte(xml.Header+string(data)+"\n"))
}

func replaceFile(path string, data []byte) error {
	file, err := safefile.Replace(path)
	if err != nil {
		return fault.Default(fault.TargetDown, err)
	}
	if _, err = file.Write(data); err == nil {
		err = file.Sync()
	}
	if err == nil {
		err = file.Publish()
	}
	if err != nil {
		file.Abort()
	}
	return fault.Default(fault.TargetDown, err)
}
