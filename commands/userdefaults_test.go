package commands_test

import (
	"os"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/security"
)

func TestTheDefaultsLoginGoesOnlyToTheirOwnBrokers(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"prod.properties": "bootstrap.servers=a,b", "test.properties": "bootstrap.servers=test"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	const login = " -CID kept -SP SASL_SSL -SM PLAIN -KSL me.p12 -AP sasl.username=me sasl.password=secret"
	for _, c := range []struct {
		defaults, typed string
		sent            bool
	}{
		{"-SRV a,b", "", true},
		{"-SRV a,b", "-SRV B:9092", true},
		{"", "-SRV test", true},
		{"-APF prod.properties", "-SRV a", true},
		{"-SRV a,b", "-SRV test", false},
		{"-SRV a,b", "-SRV a,test", false},
		{"-SRV a,b", "-SRV a:9093", false},
		{"-SRV a,b", "-AP bootstrap.servers=test", false},
		{"-SRV a,b", "-APF test.properties", false},
		{"-APF prod.properties", "-SRV test", false},
		{"-APF prod.properties", "-APF test.properties", false},
		{"-APF missing.properties", "-APF test.properties", false},
	} {
		want := security.Settings{Protocol: security.Plaintext}
		if c.sent {
			want = security.Settings{Protocol: security.SASLSSL, Mechanism: "PLAIN", KeyStore: "me.p12", Username: "me", Password: "secret"}
		}
		o := commands.Options{UserDefaults: c.defaults + login}
		consumer, err := commands.ParseConsumer("-TP t "+c.typed, o)
		if err != nil {
			t.Fatal(err)
		}
		producer, err := commands.ParseProducer("-TP t "+c.typed, o)
		if err != nil {
			t.Fatal(err)
		}
		if got := consumer.Connection; got.Security != want || got.ClientID != "kept" || got != producer.Connection {
			t.Errorf("%q with %q typed: got %+v", c.defaults, c.typed, got)
		}
	}
}

func TestTheDefaultsLoginGoesOnlyToTheirOwnRegistry(t *testing.T) {
	o := commands.Options{UserDefaults: "-REGISTRY https://prod -AP basic.auth.user.info=me:secret schema.registry.ssl.keystore.location=me.p12"}
	for typed, sent := range map[string]bool{"": true, "-SRV test": true, "-REGISTRY https://prod/": true, "-REGISTRY https://test": false} {
		got, err := commands.ParseRegistry(typed, o)
		if err != nil || (got.HTTP.Login.UserInfo != "") != sent || (got.HTTP.TLS.KeyStore != "") != sent {
			t.Errorf("with %q typed: got %+v, %v", typed, got, err)
		}
	}
}

func TestADefaultRequestHeaderGoesOnlyToItsOwnRegistry(t *testing.T) {
	o := commands.Options{UserDefaults: "-REGISTRY http://own:8081 -AP request.header.X-Key=secret"}
	for text, want := range map[string]string{"": "x-key:secret\n", "-REGISTRY http://other:8081 -AP request.header.A=b": "a:b\n"} {
		got, err := commands.ParseRegistry(text, o)
		if err != nil || string(got.Headers) != want {
			t.Errorf("%q gave the headers %q (%v), want %q", text, string(got.Headers), err, want)
		}
	}
}
