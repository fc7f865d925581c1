package interchanges

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/apache"
)

const staediProject = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafka-adapter</groupId><artifactId>staedi-jars</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>io.xlate</groupId><artifactId>staedi</artifactId><version>1.26.0</version></dependency>
  </dependencies>
</project>
`

func staediJars() (string, error) { return apache.Jars("staedi-1.26.0", staediProject) }

func TestStAEDIAcceptsOursAndWeReadItsOwn(t *testing.T) {
	kafkatest.NeedReal(t)
	dir := t.TempDir()
	var samples []*sample
	var args []string
	for _, s := range styles {
		for seed := range uint64(12) {
			made := newSample(t, dir, s, 100+seed)
			runMap(t, "inputs: [{name: po, file: %q, format: %s}]\noutputs: [{file: %q, acknowledge: po, control: '%d', %s}]",
				made.path, s.format, made.path+".ack", seed+1, s.ack)
			samples = append(samples, made)
			args = append(args, made.path, s.charset, made.path+".ack", s.charset)
		}
	}
	judge, err := apache.JavaWith(t.Context(), staediJars, nil, "testdata/Retell.java", args...)
	must(t, err)
	kafkatest.Output(t, judge)

	for _, s := range samples {
		found := slices.DeleteFunc(strings.Split(contentOf(t, s.path+".values"), "\n"), func(line string) bool {
			tag, _, _ := strings.Cut(line, "\t")
			return !slices.Contains(tags, tag)
		})
		if diff := cmp.Diff(s.values, found); diff != "" {
			t.Errorf("%s (-ours +StAEDI's):\n%s", s.path, diff)
		}
		if answer := contentOf(t, s.path+".ack.values"); !strings.Contains(answer, s.accepted+"\n") {
			t.Errorf("the answer to %s lacks %q:\n%s", s.path, s.accepted, answer)
		}
		s.checkRead(t, s.path+".retold")
	}
}
