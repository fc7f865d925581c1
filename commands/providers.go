package commands

import (
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/magiconair/properties"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// providerReference is ${provider:key} or ${provider:path:key} (KIP-297, KIP-421).
// As in Java, the path ends at its first colon, so a key may hold one. That of a Windows drive does not end it.
var providerReference = lazyPattern(`\$\{([^}:]*):(?:((?:[A-Za-z]:[\\/])?[^}:]*):)?([^}]*)\}`)

// configProviders holds the keys of one origin that begin with config.providers, without that prefix.
type configProviders map[string]string

func providersAmong(all []property) configProviders {
	providers := configProviders{}
	for _, p := range all {
		if rest, found := strings.CutPrefix(p.key, "config.providers"); found {
			providers[rest] = p.value.text
		}
	}
	return providers
}

// resolve replaces the references in a value that is about to be used. Messages
// go on showing the references, since what they stand for may be secret.
func (c configProviders) resolve(d *draft, p *property) (err error) {
	if !strings.Contains(p.value.text, "${") {
		return nil
	}
	p.value.text = providerReference().ReplaceAllStringFunc(p.value.text, func(reference string) string {
		parts := providerReference().FindStringSubmatch(reference)
		name := parts[1]
		if !slices.Contains(splitList(c[""]), name) {
			if name == "env" || name == "file" || name == "directory" {
				d.warn("%s %s is used as it is written, since config.providers beside it does not list %s", p.key, p.value.where(), name)
			}
			return reference
		}
		value, failure := c.lookUp(strings.ToLower(name), parts[2], parts[3], p.dirs[0])
		value, failure = d.expander.tolerate(&p.value, value, failure)
		if failure != nil && err == nil {
			err = fault.Refuse(fmt.Sprintf("%s in %s %s: %v", display(reference), p.key, p.value.where(), failure), fault.HintOf(failure))
		}
		return strings.TrimFunc(value, textfile.IsSpace)
	})
	return err
}

func (c configProviders) lookUp(name, path, key, dir string) (string, error) {
	class, prefix := javaClass(c["."+name+".class"]), "."+name+".param."
	switch class {
	case "envvarconfigprovider":
		if path != "" {
			return "", errors.New("this provider takes a variable's name alone")
		}
		return allowedVariable(key, c[prefix+"allowlist.pattern"])
	case "fileconfigprovider":
		if err := checkAllowed(path, c[prefix+"allowed.paths"], dir); err != nil {
			return "", err
		}
		return valueInProperties(resolvePath(path, dir), key)
	case "directoryconfigprovider":
		if path == "" || key != filepath.Base(key) {
			return "", errors.New("this provider takes a folder, a colon and the name of a file in it")
		}
		path = filepath.Join(path, key)
		if err := checkAllowed(path, c[prefix+"allowed.paths"], dir); err != nil {
			return "", err
		}
		return readExternal("file", path, dir)
	}
	return "", fault.Hint(errors.New("the provider is not one of Kafka's own, and no Java class can be loaded"),
		"set config.providers.%s.class to org.apache.kafka.common.config.provider.EnvVarConfigProvider, FileConfigProvider or DirectoryConfigProvider", name)
}

func allowedVariable(name, pattern string) (string, error) {
	if pattern != "" {
		allowed, err := regexp.MatchString(`^(?:`+pattern+`)$`, name)
		if err != nil {
			return "", fmt.Errorf("allowlist.pattern: %w", err)
		}
		if !allowed {
			return "", errors.New("the provider's allowlist.pattern does not match the variable")
		}
	}
	return readExternal("env", name, "")
}

func checkAllowed(path, allowed, dir string) error {
	holds := func(root string) bool {
		relative, err := filepath.Rel(resolvePath(strings.TrimSpace(root), dir), resolvePath(path, dir))
		return err == nil && filepath.IsLocal(relative)
	}
	if allowed != "" && !slices.ContainsFunc(strings.Split(allowed, ","), holds) {
		return errors.New("the file is outside the provider's allowed.paths")
	}
	return nil
}

func valueInProperties(path, key string) (string, error) {
	if strings.Contains(path, hole) {
		return "", errors.New("its name cannot be computed")
	}
	text, err := textfile.ReadUnchecked(path)
	if err != nil {
		return "", err
	}
	if strings.Contains(text, hole) {
		return "", fault.Hint(errors.New("the file is not text in UTF-8"), "save it with the encoding UTF-8")
	}
	loader := properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}
	parsed, err := loader.LoadBytes([]byte(escape.ReplaceAllStringFunc(text, joinSurrogates)))
	if err != nil {
		return "", errors.New("the file is not a properties file") // the library's own text may quote a secret
	}
	value, found := parsed.Get(key)
	switch {
	case !found:
		return "", errors.New("the file has no such key")
	case strings.Contains(value, hole):
		return "", errors.New("the value is not text")
	case strings.ContainsRune(value, utf8.RuneError): // the library's stand-in for a byte that it cannot read
		return "", fault.Hint(errors.New("the value is not UTF-8"), "%s", saveAsUTF8)
	}
	return value, nil
}
