package security

import (
	"cmp"
	"crypto/x509"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/segmentio/kafka-go/sasl"

	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security/internal/files"
	"kafka-adapter/security/internal/jaas"
)

// login is a mechanism that is ready for use.
type login struct {
	mechanism sasl.Mechanism
	user      string
}

func (l *login) close() {
	if l == nil {
		return
	}
	if closer, ok := l.mechanism.(interface{ Close() }); ok {
		closer.Close()
	}
}

// moduleMechanisms gives the mechanisms that a login module serves, by the end
// of its class name. The first is its default. In Java either password module serves all three.
var moduleMechanisms = map[string][]string{
	"PlainLoginModule":       {mechanismPlain, mechanismSCRAM256, mechanismSCRAM512},
	"ScramLoginModule":       {mechanismSCRAM256, mechanismSCRAM512, mechanismPlain},
	"Krb5LoginModule":        {mechanismKerberos},
	"OAuthBearerLoginModule": {mechanismOAuth},
	"IAMLoginModule":         {mechanismAWS},
}

func mechanismsOf(module jaas.Module) []string {
	name := module.Class[strings.LastIndex(module.Class, ".")+1:]
	for known, served := range moduleMechanisms {
		if strings.EqualFold(known, name) {
			return served
		}
	}
	return nil
}

func (s Settings) followLogin(roots *files.Followed[[]*x509.Certificate]) (*files.Followed[*login], error) {
	var previous *login
	return files.Follow(s.readJAAS, func(contents [][]byte) (*login, error) {
		next, err := s.newLogin(contents[0], roots)
		if err == nil {
			previous.close()
			previous = next
		}
		return next, err
	})
}

func (s Settings) readJAAS() ([][]byte, error) {
	if s.JAAS != "" || s.JAASFile == "" {
		return [][]byte{[]byte(s.JAAS)}, nil
	}
	if strings.Contains(s.JAASFile, "LoginModule ") { // an error would show it
		return nil, fault.Refuse("-LCFL holds JAAS text instead of a path", "put the text in a file, or in the property sasl.jaas.config")
	}
	data, err := textfile.ReadBytes(s.JAASFile)
	if err != nil {
		return nil, fmt.Errorf("JAAS file: %w", err)
	}
	return [][]byte{data}, nil
}

// jaasOrigin names where the JAAS text is from, or is empty if there is none.
func (s Settings) jaasOrigin() string {
	if s.JAAS != "" {
		return "sasl.jaas.config"
	}
	return s.JAASFile
}

func (s Settings) newLogin(data []byte, roots *files.Followed[[]*x509.Certificate]) (*login, error) {
	var module jaas.Module
	mechanism := cmp.Or(s.Mechanism, s.impliedMechanism())
	if origin := s.jaasOrigin(); origin != "" {
		text := textfile.Decode(data)
		err := textfile.Check(text)
		if err == nil {
			module, err = s.chooseModule(text)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", origin, err)
		}
		mechanism = cmp.Or(s.Mechanism, mechanismsOf(module)[0])
	}
	if err := s.checkLeftovers(mechanism); err != nil {
		return nil, err
	}
	switch mechanism {
	case "":
		return nil, fault.Refuse(fmt.Sprintf("the protocol %s needs a login, and none is set", s.Protocol), "give a JAAS file with -LCFL, or set sasl.jaas.config")
	case mechanismKerberos:
		return s.kerberosLogin(module)
	case mechanismOAuth:
		return s.oauthLogin(module, roots)
	case mechanismAWS:
		return awsLogin(module)
	default:
		return s.passwordLogin(mechanism, module)
	}
}

func (s Settings) impliedMechanism() string {
	return firstSet(
		setting{mechanismPlain, s.firstPasswordSetting() != ""},
		setting{mechanismOAuth, s.firstOAuthSetting() != ""},
		setting{mechanismKerberos, s.firstKerberosSetting()+s.KerberosConfig+s.KerberosService != ""},
	)
}

// checkLeftovers refuses the credentials of another mechanism. It lets -KCFL
// and the Kerberos service name pass, which templates carry whatever the mechanism.
func (s Settings) checkLeftovers(mechanism string) error {
	byPassword := mechanism != mechanismKerberos && mechanism != mechanismOAuth && mechanism != mechanismAWS
	unused := cmp.Or(
		firstSet(setting{s.firstPasswordSetting(), !byPassword}),
		firstSet(setting{s.firstKerberosSetting(), mechanism != mechanismKerberos}),
		firstSet(setting{s.firstOAuthSetting(), mechanism != mechanismOAuth}),
	)
	if unused == "" {
		return nil
	}
	return fault.Refuse(fmt.Sprintf("%s is set, but the mechanism %s does not use it", unused, mechanism), "remove it, or change -SM (sasl.mechanism)")
}

func (s Settings) chooseModule(text string) (jaas.Module, error) {
	modules, err := jaas.ClientModules(text)
	if errors.Is(err, jaas.ErrNoClient) {
		err = fault.Hint(err, `write KafkaClient { LOGIN_MODULE required name="value" ...; };`)
	}
	if err != nil {
		return jaas.Module{}, err
	}
	known := slices.DeleteFunc(slices.Clone(modules), func(m jaas.Module) bool { return mechanismsOf(m) == nil })
	if len(known) == 0 {
		return jaas.Module{}, fault.Refuse(fmt.Sprintf("line %d: the login module %s is not supported", modules[0].Line, modules[0].Class),
			"use PlainLoginModule, ScramLoginModule, Krb5LoginModule, OAuthBearerLoginModule or IAMLoginModule")
	}
	module, found := bestModule(known, s.Mechanism)
	if !found {
		return jaas.Module{}, fault.Refuse(fmt.Sprintf("line %d: %s does not serve the mechanism %s", known[0].Line, known[0].Class, s.Mechanism),
			"give -SM "+mechanismsOf(known[0])[0]+", or change the module")
	}
	if s.JAAS == "" {
		err = module.Expand()
	}
	return module, err
}

// bestModule prefers the mechanism's own module to one that merely serves it.
func bestModule(modules []jaas.Module, mechanism string) (jaas.Module, bool) {
	family, _, _ := strings.Cut(mechanism, "-")
	for _, suits := range []func(served []string) bool{
		func(served []string) bool { return strings.HasPrefix(served[0], family) },
		func(served []string) bool { return slices.Contains(served, mechanism) },
	} {
		for _, module := range modules {
			if suits(mechanismsOf(module)) {
				return module, true
			}
		}
	}
	return jaas.Module{}, false
}
