package control

import (
	"errors"
	"net"
	"net/netip"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
)

// ErrMoved says that a reload asked for another address than the one in use.
var ErrMoved = errors.New("a change of listen takes a restart")

// Settings say where a Server listens, and for whom.
type Settings struct {
	// Listen is HOST:PORT. A port alone is on 127.0.0.1, :PORT is on every
	// interface, and port 0 is any free one.
	Listen string
	// Token, if set, must come with every request but the probes, as
	// "Authorization: Bearer TOKEN". Off loopback it is required.
	Token string
}

// Check reports what is wrong with the settings, without listening.
func (s Settings) Check() error {
	_, err := s.address()
	return err
}

// address checks the settings, and returns Listen as HOST:PORT.
func (s Settings) address() (string, error) {
	address, ok := hostAndPort(s.Listen)
	if !ok {
		return "", fault.Hint(fault.New(fault.Usage, "%q is not an address to listen on", s.Listen), "write HOST:PORT, such as 127.0.0.1:5015")
	}
	if s.Token == "" && !isLoopback(address) {
		return "", tokenNeeded(address)
	}
	return address, checkToken(s.Token)
}

func hostAndPort(text string) (string, bool) {
	if text = strings.TrimSpace(text); !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return text, err == nil && !strings.ContainsAny(host, "/@ ")
}

// isLoopback takes a host with or without a port. It asks no name server, whose answer can change.
func isLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func tokenNeeded(address string) error {
	return fault.Hint(fault.New(fault.Usage, "other machines can reach %s, so it needs a token", address),
		"set one with the launcher file's token or KAFKA_ADAPTER_TOKEN, or listen on 127.0.0.1")
}

func checkToken(token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.Hint(fault.New(fault.Usage, "the token has a space or a character that an HTTP header cannot carry"),
			"use ASCII letters, digits and punctuation; openssl rand -hex 32 makes a good one")
	}
	return nil
}
