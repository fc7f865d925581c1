package check

import (
	"strings"
	"testing"
)

func TestWrongCountsAndNumbersOfInterchangesAreFound(t *testing.T) {
	const sound = "ISA*00*          *00*          *ZZ*SELLER         *ZZ*BUYER          *260131*0930*U*00401*000000001*0*P*>~" +
		"GS*IN*SELLER*BUYER*20260131*0930*1*X*004010~ST*810*0001~BIG*A~SE*3*0001~GE*1*1~IEA*1*000000001~"
	numbered := func(n string) string {
		return strings.NewReplacer("000000001", "00000000"+n, "*1*X", "*"+n+"*X", "*1*1~", "*1*"+n+"~").Replace(sound)
	}
	for second, want := range map[string]Kind{
		numbered("2"):       "",
		numbered("1"):       Misnumbered,
		numbered("3"):       Misnumbered,
		numbered("2")[:190]: Incomplete,
		strings.Replace(numbered("2"), "SE*3", "SE*4", 1): Incomplete,
		strings.Replace(numbered("2"), "GE*1", "GE*2", 1): Incomplete,
	} {
		f := Findings{}
		f.Interchanges(map[string]string{"first": sound, "second": second}, 1)
		if want == "" && len(f) > 0 || want != "" && f[want].Count == 0 {
			t.Errorf("%s: found\n%s, want %q", second, f, want)
		}
	}
}
