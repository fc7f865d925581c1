package jaas

import (
	"os"
	"os/user"
	"regexp"
)

var reference = regexp.MustCompile(`\$\{\{.*?\}\}|\$\{[^{}][^}]*\}`)

// Expand replaces ${user.home} and the like in the options. Java does this in
// a JAAS file, but not in sasl.jaas.config, and fails on an unknown name.
func (m Module) Expand() error {
	var failure error
	for name, value := range m.Options {
		m.Options[name] = reference.ReplaceAllStringFunc(value, func(match string) string {
			if match[2] == '{' {
				return match
			}
			text := systemProperty(match[2 : len(match)-1])
			if text == "" {
				failure = &SyntaxError{m.Line, "an option of this module uses a Java system property, ${...}, that has no value here"}
			}
			return text
		})
	}
	return failure
}

// systemProperty returns "" for a property that is unknown or cannot be found out.
func systemProperty(name string) string {
	switch name {
	case "/", "file.separator":
		return string(os.PathSeparator)
	case "java.io.tmpdir":
		return os.TempDir()
	case "user.home":
		home, _ := os.UserHomeDir()
		return home
	case "user.dir":
		dir, _ := os.Getwd()
		return dir
	case "user.name":
		if current, err := user.Current(); err == nil {
			return current.Username
		}
	}
	return ""
}
