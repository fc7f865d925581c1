package fixed_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
)

// randomField returns a picture with its clauses, and a value for it. It leaves out
// SYNC, P, COMP-5 and floats, where GnuCOBOL differs from IBM's compiler.
func randomField(r *rand.Rand) (picture, value string) {
	whole, scale := 1+r.IntN(9), 1+r.IntN(4)
	value = "1" + fmt.Sprintf("%09d", r.IntN(1e9))[:r.IntN(whole)] + "." + fmt.Sprintf("%04d", r.IntN(1e4))[:scale]
	forms := []string{
		"9(%d)V9(%d)", "9(%d)V9(%d) COMP-3", "9(%d)V9(%d) COMP", "*(%d)9.9(%d)",
		"S9(%d)V9(%d)", "S9(%d)V9(%d) COMP-3", "S9(%d)V9(%d) COMP", "S9(%d)V9(%d) SIGN LEADING",
		"S9(%d)V9(%d) SIGN TRAILING SEPARATE", "-(%d)9.9(%d)", "Z(%d)9.9(%d)CR", "$$,$(%d)9.9(%d)+",
	}
	const unsigned = 4
	form := r.IntN(len(forms))
	if form >= unsigned && r.IntN(2) == 0 {
		value = "-" + value
	}
	return fmt.Sprintf(forms[form], whole, scale), value
}

func TestGnuCOBOLAgrees(t *testing.T) {
	if !kafkatest.IsReal() {
		t.Skip("needs GnuCOBOL: make test-kafka")
	}
	for seed := range uint64(5) {
		r := rand.New(rand.NewPCG(seed, 0))
		book, moves := "01 R.\n", ""
		var fields []string
		for i := range 40 {
			picture, value := randomField(r)
			entries := 1 + r.IntN(3)
			book += fmt.Sprintf("05 G%d OCCURS %d.\n10 FILLER PIC X(%d).\n10 F%[1]d PIC %[4]s.\n", i, entries, 1+r.IntN(3), picture)
			for entry := range entries {
				moves += fmt.Sprintf("MOVE %s TO F%d (%d)\n", value, i, entry+1)
			}
			fields = append(fields, fmt.Sprintf(`"G%d":[%s]`, i, strings.Repeat(fmt.Sprintf(`,{"F%d":%s}`, i, value), entries)[1:]))
		}
		source := filepath.Join(t.TempDir(), "judge.cob")
		program := "IDENTIFICATION DIVISION.\nPROGRAM-ID. JUDGE.\nDATA DIVISION.\nWORKING-STORAGE SECTION.\n" + book +
			"PROCEDURE DIVISION.\nMOVE SPACES TO R\n" + moves + "DISPLAY R WITH NO ADVANCING\nSTOP RUN.\n"
		if err := os.WriteFile(source, []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		theirs, err := exec.CommandContext(t.Context(), "cobc", "-x", "-j", "-free", "-std=ibm", "-fsign=EBCDIC", "-w", "-o", source+".run", source).CombinedOutput()
		if err != nil {
			t.Fatalf("cobc: %v: %s", err, theirs)
		}
		shown, ours, err := copyFile(t, newCodec(t, book, ""), string(theirs))
		if want := "{" + strings.Join(fields, ",") + "}"; err != nil || string(shown) != want || !bytes.Equal(ours, theirs) {
			t.Errorf("seed %d: %v\nread %s\nwant %s\nwrote %q\nwant  %q", seed, err, shown, want, ours, theirs)
		}
	}
}
