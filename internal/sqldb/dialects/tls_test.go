package dialects_test

import (
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/sqldb"
	"kafka-adapter/internal/test/kafkatest/ports"
)

// shakeHands agrees to TLS as PostgreSQL does, and hangs up once it has read the login.
func shakeHands(listener net.Listener, config *tls.Config) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.ReadFull(conn, make([]byte, 8))
		_, _ = conn.Write([]byte("S"))
		secure := tls.Server(conn, config)
		_, _ = secure.Read(make([]byte, 1024))
		secure.Close()
	}
}

func TestACertificateIsCheckedAsTheURLSays(t *testing.T) {
	lender := httptest.NewTLSServer(nil) // its certificate names 127.0.0.1, and not localhost
	lender.Close()
	dir := t.TempDir()
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})
	must(t, os.WriteFile(filepath.Join(dir, "ca.pem"), authority, 0o600))
	listener, err := ports.Listen()
	must(t, err)
	defer listener.Close()
	go shakeHands(listener, &tls.Config{Certificates: lender.TLS.Certificates})
	_, port, _ := net.SplitHostPort(listener.Addr().String())

	for place, trusted := range map[string]bool{
		"127.0.0.1:%s/shop?sslmode=verify-full":                  false,
		"127.0.0.1:%s/shop?sslmode=verify-ca":                    false,
		"127.0.0.1:%s/shop?sslmode=require":                      true,
		"127.0.0.1:%s/shop?sslrootcert=ca.pem":                   true,
		"localhost:%s/shop?sslrootcert=ca.pem":                   false,
		"localhost:%s/shop?sslrootcert=ca.pem&sslmode=verify-ca": true,
	} {
		_, err := open(t, sqldb.Settings{URL: "postgres://app@" + fmt.Sprintf(place, port), Dir: dir}).Table(t.Context(), "t")
		if hungUp := fault.Classify(err) == fault.Wait; hungUp != trusted || !trusted && !strings.Contains(err.Error(), "certificate") {
			t.Errorf("%s gave %v", place, err)
		}
	}
}
