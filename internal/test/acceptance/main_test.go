package acceptance

import (
	"flag"
	"os"
	"testing"

	"kafka-adapter/internal/test/dbtest"
	"kafka-adapter/internal/test/kafkatest"
)

// copierRole, as the first argument, makes the test binary a copier.
const copierRole = "copier"

func TestMain(m *testing.M) {
	if len(os.Args) == 4 && os.Args[1] == copierRole {
		copierMain(os.Args[2], os.Args[3])
		return
	}
	// These tests mostly wait, so more of them than there are cores can run at once.
	testing.Init()
	_ = flag.Set("test.parallel", "6") // only a default: the command line is parsed later
	kafkatest.AtExit(dbtest.Stop)
	kafkatest.Main(m)
}
