package launch

import (
	"errors"
	"strings"

	"kafka-adapter/internal/config/yamlfile"
	"kafka-adapter/internal/controlapi"
	"kafka-adapter/launcher/control"
)

// control reads listen and token. No error quotes the token.
func (r *reader) control(listen, token yamlfile.Value) control.Settings {
	settings := control.Settings{Listen: r.options.Listen, Token: r.options.Token}
	if token.Present() {
		settings.Token = r.expand(token)
		if settings.Token == "" {
			token.Fail("the token is empty; give it a value, or leave the key out")
		}
	}
	if settings.Listen != "" {
		return settings // not the file's, so a mistake in it has no place here
	}
	address, err := r.fillIn(listen)
	settings.Listen = strings.TrimSpace(address)
	switch {
	case errors.Is(err, yamlfile.ErrLeaveOut): // validate cannot judge it
	case err != nil:
		listen.Check(err)
	case settings.Listen != "":
		_, err := controlapi.ListenAddress(settings.Listen, settings.Token)
		listen.Check(err)
	case token.Present():
		token.Fail("there is nothing for a token to protect; add listen, or leave token out")
	}
	return settings
}

func (r *reader) expand(value yamlfile.Value) string {
	text, err := r.expander(value).Expand(value.Text())
	value.Check(err)
	return strings.TrimSpace(text)
}
