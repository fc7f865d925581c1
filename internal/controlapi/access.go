package controlapi

import (
	"net"
	"net/netip"
	"strconv"
	"strings"

	"kafka-adapter/internal/fault"
)

// ListenAddress returns listen as HOST:PORT, if it may be served with this token.
func ListenAddress(listen, token string) (string, error) {
	address, ok := HostAndPort(listen)
	if !ok {
		return "", fault.Hint(fault.New(fault.Usage, "%q is not an address to listen on", listen), "write HOST:PORT, such as 127.0.0.1:5015")
	}
	if token == "" && !IsLoopback(address) {
		return "", fault.Hint(fault.New(fault.Usage, "other machines can reach %s, so it needs a token", address),
			"set one with the launcher file's token or KAFKA_ADAPTER_TOKEN, or listen on 127.0.0.1")
	}
	return address, CheckToken(token)
}

// HostAndPort puts a port alone on 127.0.0.1, and reports whether the result is an address.
func HostAndPort(text string) (string, bool) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	host, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	return text, err == nil && !strings.ContainsAny(host, "/@ ")
}

// IsLoopback takes a host with or without a port. It asks no name server, whose answer can change.
func IsLoopback(address string) bool {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		host = strings.Trim(address, "[]")
	}
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// CheckToken refuses a token that cannot be sent. Its error does not quote the token.
func CheckToken(token string) error {
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return fault.Refuse("the token has a space or a character that an HTTP header cannot carry",
			"use ASCII letters, digits and punctuation; openssl rand -hex 32 makes a good one")
	}
	return nil
}
