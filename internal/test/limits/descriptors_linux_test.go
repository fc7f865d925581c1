package limits

import (
	"slices"
	"strconv"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

func TestComputedClientIDsDoNotUseUpDescriptors(t *testing.T) {
	const put = `PUT("KAFKA", "-SRV %env:SERVER% -TP %env:OUT% -CID c" + in1.value, in1.value)`
	const get = `GET("KAFKA", "-SRV %env:SERVER% -TP %env:IN%:0-" + in1.value + " -CID c" + in1.value)`
	const card = `kafka: "-SRV %env:SERVER% -TP %env:OUT% -TID %env:OUT%", format: text, `
	for name, c := range map[string]struct{ script, outputs string }{
		"PUT in one commit":      {"run map.yaml", `{rule: '` + put + `'}`},
		"PUT in one transaction": {"run map.yaml", `{` + card + `when: "false", rule: in1.value}, {rule: '` + put + `'}`},
		"PUT in a watch":         {"launch launcher.yaml --until-idle 100ms", `{rule: '` + put + `'}`},
		"GET":                    {"run map.yaml", `{` + card + `rule: '` + get + `'}`},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			values := make([]string, 300)
			for i := range values {
				values[i] = strconv.Itoa(i)
			}
			d.broker.Produce(t, kafkatest.Records(d.in, values...)...)
			d.write("map.yaml", input+"outputs: ["+c.outputs+"]")
			d.write("launcher.yaml", launcherFile)
			d.succeeds("ulimit -n 256; kafka-adapter " + c.script)
			got := kafkatest.Values(d.broker.ReadAll(t, d.out))
			slices.Sort(got)
			if !slices.Equal(got, slices.Sorted(slices.Values(values))) {
				t.Errorf("the topic holds %d messages, which are not the %d wanted", len(got), len(values))
			}
		})
	}
}
