package remote

import (
	"strings"

	"kafka-adapter/internal/config/secretenv"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
)

// tokenVariable holds the token of the control interface, for a launcher and for
// the verbs that call one. There is no option for it, which ps would show.
const tokenVariable = "KAFKA_ADAPTER_TOKEN"

// TokenFromEnvironment also keeps the variable from the programs that maps start.
func TokenFromEnvironment() string {
	token, _ := secretenv.Lookup(tokenVariable)
	return strings.TrimSpace(token)
}

// readToken turns to the environment if there is no path.
func readToken(path string) (string, error) {
	if path == "" {
		return TokenFromEnvironment(), nil
	}
	text, err := textfile.Read(path)
	if err != nil {
		return "", fault.New(fault.Usage, "--token-file: %w", err)
	}
	text = strings.TrimSpace(text)
	if text == "" {
		return "", fault.New(fault.Usage, "--token-file: %s is empty", path)
	}
	return text, nil
}
