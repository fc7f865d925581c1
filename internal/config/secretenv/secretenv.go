// Package secretenv remembers which environment variables this process has
// read as secrets, so that the programs it starts do not inherit them. The
// record is process-wide, as the environment is: one watch's password must not
// reach another watch's program.
package secretenv

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

var secrets sync.Map

// ordinary variables are no secret even where a command reads them, as in
// -TSL %env:HOME%/trust.jks, and programs break without them.
var ordinary = []string{
	"PATH", "HOME", "USER", "LOGNAME", "HOSTNAME", "PWD", "LANG", "TZ", "TMPDIR", "TMP", "TEMP", "JAVA_HOME",
	"USERNAME", "USERPROFILE", "COMPUTERNAME", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "SYSTEMROOT",
}

// Lookup is os.LookupEnv for a variable that may hold a secret.
func Lookup(name string) (string, bool) {
	if key := canonical(name); !slices.Contains(ordinary, key) {
		secrets.LoadOrStore(key, struct{}{})
	}
	return os.LookupEnv(name)
}

// Environ is os.Environ without the variables that Lookup was asked for.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		_, secret := secrets.Load(canonical(name))
		return secret
	})
}

func canonical(name string) string {
	if runtime.GOOS == "windows" {
		return strings.ToUpper(name)
	}
	return name
}
