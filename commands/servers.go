package commands

import (
	"errors"
	"math"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

const defaultPort = "9092"

func addServers(d *draft, value string) error {
	for _, item := range splitList(value) {
		if scheme, rest, found := strings.Cut(item, "://"); found {
			scheme = strings.ToUpper(scheme)
			if scheme == "HTTP" || scheme == "HTTPS" {
				return errors.New("expected a broker's host:port, not a web address")
			}
			d.prefixTLS = d.prefixTLS || strings.HasSuffix(scheme, "SSL") || strings.HasSuffix(scheme, "TLS")
			d.prefixSASL = d.prefixSASL || strings.HasPrefix(scheme, "SASL")
			item = strings.TrimSuffix(rest, "/")
		}
		server, err := parseServer(item)
		if err != nil {
			return err
		}
		if !slices.Contains(d.servers, server) {
			d.servers = append(d.servers, server)
		}
	}
	return nil
}

func parseServer(item string) (string, error) {
	bracketed := strings.HasPrefix(item, "[")
	switch {
	case strings.Contains(item, "@"):
		return "", errors.New("an address holds no login; use sasl.username and sasl.password")
	case !bracketed && strings.Count(item, ":") > 1:
		return "", errors.New("expected host:port, with commas between brokers and brackets around an IPv6 address, as in [::1]:9092")
	case strings.HasSuffix(item, "]"), !strings.Contains(item, ":"):
		item += ":" + defaultPort
	}
	host, port, err := net.SplitHostPort(item)
	if err != nil || !isHost(host, bracketed) {
		return "", errors.New("expected host:port, as in localhost:9092")
	}
	number, err := parseNumber(port, 1, math.MaxUint16)
	if err != nil {
		return "", errors.New("expected a port from 1 to 65535 after the colon")
	}
	return net.JoinHostPort(host, strconv.FormatInt(number, 10)), nil
}

func isHost(host string, bracketed bool) bool {
	// Digits and dots that are no address are a slip, such as "localhost 9092".
	if bracketed || strings.Trim(host, "0123456789.") == "" {
		_, err := netip.ParseAddr(host)
		return err == nil
	}
	return host[0] != '-' && !strings.ContainsFunc(host, notNameRune)
}
