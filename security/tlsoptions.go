package security

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"kafka-adapter/internal/fault"
)

// tlsOptions returns a configuration that holds the allowed versions and cipher suites.
func (s Settings) tlsOptions() (*tls.Config, error) {
	versions, err := parseVersions(s.TLSVersions)
	if err != nil {
		return nil, err
	}
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if s.CipherSuites != "" {
		if versions, err = restrictSuites(config, versions, s.CipherSuites); err != nil {
			return nil, err
		}
	}
	config.MinVersion, config.MaxVersion = slices.Min(versions), slices.Max(versions)
	return config, nil
}

// parseVersions passes over versions before 1.2, as a current Java runtime does.
func parseVersions(list string) ([]uint16, error) {
	if list == "" {
		return []uint16{tls.VersionTLS12, tls.VersionTLS13}, nil
	}
	const hint = "use TLSv1.2, TLSv1.3 or both"
	var versions []uint16
	for _, name := range splitList(list) {
		switch strings.ToUpper(name) {
		case "TLSV1.3":
			versions = append(versions, tls.VersionTLS13)
		case "TLSV1.2":
			versions = append(versions, tls.VersionTLS12)
		case "TLSV1.1", "TLSV1", "SSLV3", "SSLV2HELLO":
		default:
			return nil, fault.Refuse(fmt.Sprintf("ssl.enabled.protocols: unknown version %q", name), hint)
		}
	}
	if len(versions) == 0 {
		return nil, fault.Refuse("ssl.enabled.protocols allows only versions that are no longer safe", hint)
	}
	return versions, nil
}

// restrictSuites keeps config to the listed suites, and returns the versions that they leave.
// Names that Go lacks are passed over, since the list is one of choices.
func restrictSuites(config *tls.Config, versions []uint16, list string) ([]uint16, error) {
	var allowed, usable []uint16
	for _, suite := range slices.Concat(tls.CipherSuites(), tls.InsecureCipherSuites()) {
		if slices.ContainsFunc(splitList(list), func(name string) bool { return strings.EqualFold(name, suite.Name) }) {
			allowed = append(allowed, suite.ID)
			usable = append(usable, suite.SupportedVersions...)
		}
	}
	versions = slices.DeleteFunc(versions, func(v uint16) bool { return !slices.Contains(usable, v) })
	if len(versions) == 0 {
		return nil, fault.Refuse("ssl.cipher.suites names no supported suite for the enabled TLS versions",
			"use Java's names, such as TLS_AES_256_GCM_SHA384 or TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384")
	}
	config.CipherSuites = allowed
	// Go does not let a client choose among TLS 1.3 suites, so look at the outcome.
	config.VerifyConnection = func(state tls.ConnectionState) error {
		if slices.Contains(allowed, state.CipherSuite) {
			return nil
		}
		name := tls.CipherSuiteName(state.CipherSuite)
		return fault.Refuse(fmt.Sprintf("the broker chose %s, which ssl.cipher.suites does not allow", name), "add it to the list")
	}
	return versions, nil
}

func splitList(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ':' || unicode.IsSpace(r) })
}
