package dialects_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/format/record"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/sqldb/dialects"
)

func TestAURLIsShownWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		"postgres://app:hunter2@DB.example/shop":                      "postgres://app@db.example:5432/shop",
		"jdbc:postgresql://db.example/shop?user=app&password=hunter2": "postgres://app@db.example:5432/shop",
		"jdbc:mariadb://app@[::1]:3307/shop?sslMode=VERIFY_IDENTITY":  "mysql://app@[::1]:3307/shop",
	} {
		if got := open(t, sqldb.Settings{URL: url}).String(); got != want {
			t.Errorf("%s is shown as %s, want %s", url, got, want)
		}
	}
	for _, url := range []string{
		"postgres://app:hunter2/x@db.example/shop", "postgres://app:12/hunter2@db.example/shop", "postgres://app:12?hunter2@db.example/shop",
		"mysql://app:hunter2#@db.example/shop", "mysql://app:hunter2%zz@db.example/shop", "app:hunter2@tcp(db.example)/shop",
		"postgres://app@db.example/shop?password=a&hunter2", "jdbc:oracle:thin:app/hunter2@db.example", "postgres://app:hunter2@db.example",
	} {
		_, err := dialects.Open(sqldb.Settings{URL: url})
		if fault.KindOf(err) != fault.Usage || strings.Contains(fault.Describe(err), "hunter2") {
			t.Errorf("%s gave %v", url, err)
		}
	}
}

func TestTLSIsVerifiedAwayFromLoopback(t *testing.T) {
	for place, want := range map[string]string{
		"db.example/shop": "verified", "localhost/shop": "optional", "127.0.0.1/shop?ssl=true": "verified",
		"db.example/shop?sslmode=require": "unverified", "db.example/shop?sslmode=disable": "none", "localhost.example/shop": "verified",
	} {
		server, err := sqldb.ParseServer(sqldb.Settings{URL: "postgres://app@" + place}, "5432")
		must(t, err)
		config, optional, err := server.TLS()
		must(t, err)
		got := "verified"
		switch {
		case config == nil:
			got = "none"
		case optional:
			got = "optional"
		case config.InsecureSkipVerify:
			got = "unverified"
		}
		if got != want {
			t.Errorf("TLS to %s is %s, want %s", place, got, want)
		}
	}
}

func TestSetupRunsWhenTheFileIsCreated(t *testing.T) {
	settings := sqldb.Settings{URL: "sqlite:a b#%.db", Dir: t.TempDir()}
	_, err := open(t, settings).Begin(t.Context(), sqldb.TxOptions{})
	wantClass(t, err, fault.NeedsPerson, "does not exist")

	settings.Setup = "schema.sql"
	wantFiles := func(n int) {
		t.Helper()
		if files, _ := os.ReadDir(settings.Dir); len(files) != n {
			t.Fatalf("the folder has %v", files)
		}
	}
	script := "\ufeffCREATE TABLE t (id int);\r\nINSERT INTO t VALUES (1); -- one"
	must(t, os.WriteFile(filepath.Join(settings.Dir, "schema.sql"), []byte(script+"\nnonsense"), 0o600))
	_, err = open(t, settings).Begin(t.Context(), sqldb.TxOptions{})
	wantClass(t, err, fault.NeedsPerson, "schema.sql")
	wantFiles(1)

	must(t, os.WriteFile(filepath.Join(settings.Dir, "schema.sql"), []byte(script), 0o600))
	_, err = open(t, settings).Table(t.Context(), "t")
	must(t, err)
	for _, settings.DryRun = range []bool{true, false, false} {
		r := &rig{T: t, db: open(t, settings)}
		if got, err := r.query("SELECT * FROM t", record.Value{}); got != `[{"id":1}]` {
			t.Fatalf("got %s, %v", got, err)
		}
		r.db.Close()
		wantFiles(map[bool]int{true: 1, false: 2}[settings.DryRun])
	}
}
