package commands_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
	"kafka-adapter/security"
)

func TestAClusterOwnersFile(t *testing.T) {
	clean := readFile(t, "testdata/client.properties")
	want := defaultConsumer()
	want.SessionTimeout = 45 * time.Second
	want.Connection.Servers, want.Connection.ClientID = "broker-1.example.com:9093,broker-2.example.com:9093", "Köln"
	want.Connection.Security = security.Settings{
		Protocol: security.SASLSSL, Mechanism: "SCRAM-SHA-512", TrustStore: "/etc/kafka/trust.p12",
		JAAS: `org.apache.kafka.common.security.scram.ScramLoginModule required username="billing" password="s3cr3t-${x}";`,
	}
	for name, text := range map[string]string{
		"clean":   clean,
		"Notepad": "\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"Latin-1": "# f\xfcr K\xf6ln\nvalue.serializer=K\xf6ln\n" + strings.ReplaceAll(clean, "ö", `\u00f6`),
		"escaped": strings.ReplaceAll(clean, "ö", `\u00f6`),
		"padded":  strings.ReplaceAll(clean, "\n", " \t\n"),
	} {
		equal(t, name, consumer(t, "-TP orders -APF c", inFolder(t, "c", text)), want)
	}
}

func TestAValueThatIsUsedMustBeUTF8(t *testing.T) {
	const provided = "config.providers=file\nconfig.providers.file.class=org.apache.kafka.common.config.provider.FileConfigProvider\n"
	const latin1 = "old=K\xf6ln\nnew=K\\u00f6ln\n"
	for text, want := range map[string]string{
		"acks=1\nclient.id=\xa3\xf3d\x9f":             "client.id at line 2 of c is not UTF-8",
		"a\x00c\x00k\x00s\x00=\x001\x00":              "not a properties file in UTF-8",
		provided + latin1 + "client.id=${file:c:old}": "the value is not UTF-8",
	} {
		_, err := commands.ParseConsumer("-SRV a -TP orders -APF c", inFolder(t, "c", text))
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(fault.HintOf(err), "encoding UTF-8") {
			t.Errorf("%q: got %v", text, err)
		}
	}
	got := consumer(t, "-SRV a -TP orders -APF c", inFolder(t, "c", provided+latin1+"client.id=${file:c:new}"))
	equal(t, "client.id", got.Connection.ClientID, "Köln")
}

func TestPropertiesSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"client.id : a b  ":                "a b",
		"client.id a":                      "a",
		"  Client.ID=a":                    "a",
		"client.\\\n  id=a\\\n\t b":        "ab",
		"client.id=a\\":                    "a",
		"client.id=a\\\\\nacks=1":          `a\`,
		"client.id=a\\\n#b":                "a#b",
		"client.id=a\\\n\nacks=1":          "a",
		"! no \\\nclient.id=a # b":         "a # b",
		`client.id=\=\:\x\u00e4`:           "=:xä",
		`client.id=\ud83d\udd11\\ud83d`:    `🔑\ud83d`,
		`client.id="${HOME}%x%"`:           `"${HOME}%x%"`,
		"client.id=":                       "kafka-adapter",
		"client.id=a\nclient.id=b":         "b",
		";client.id=a\n//sasl.password=b":  "kafka-adapter",
		"ssl.provider=\nssl.key.password=": "kafka-adapter",
	} {
		equal(t, text, consumer(t, base+"-APF p", inFolder(t, "p", text)).Connection.ClientID, want)
	}
}

func TestPrecedence(t *testing.T) {
	o := inFolder(t, "p", "acks=-1\nlinger.ms=2\nbatch.size=2\ngroup.id=file\ntransactional.id=file\n")
	p := producer(t, base+"-AP batch.size=3 -APF p -ACK all -LM 1 -BS 1 -TID file", o)
	equal(t, "the file beats a command", p.Delivery.Linger, 2*time.Millisecond)
	equal(t, "-AP beats both", p.Delivery.BatchSize, 3)
	equal(t, "warnings", p.Warnings, []string{`linger.ms "2" at line 2 of p overrides -LM "1" at column 60`})

	_, err := commands.ParseConsumer(base+"-GID mine -APF p", o)
	refused(t, "-GID", err, fault.Usage, `group.id "file" at line 4 of p contradicts -GID "mine"`)
	_, err = commands.ParseProducer(base+"-TID mine -APF p", o)
	refused(t, "-TID", err, fault.Usage, "contradicts -TID")
	equal(t, "the way out", consumer(t, base+"-GID mine -APF p -AP group.id=mine", o).Group, "mine")

	o.Override = "-CID override"
	equal(t, "an override that loses is reported", len(consumer(t, base+"-AP client.id=card", o).Warnings), 1)
}

func TestPathsInAFile(t *testing.T) {
	o := inFolder(t, "here.jks", "", "conf/here.jks", "", "conf/beside.jks", "",
		"conf/p", "security.protocol=SSL\nssl.truststore.location=here.jks\nssl.keystore.location=beside.jks\nssl.endpoint.identification.algorithm=")
	equal(t, "paths", consumer(t, base+"-APF conf/p", o).Connection.Security, security.Settings{
		Protocol: security.SSL, SkipHostCheck: true,
		TrustStore: filepath.Join(o.Dir, "here.jks"), KeyStore: filepath.Join(o.Dir, "conf", "beside.jks"),
	})

	for _, written := range []string{`C:\users\trust.jks`, `C:\\users\\trust.jks`, `C\:\\users\\trust.jks`} {
		file := filepath.Join(inFolder(t, "p", "ssl.truststore.location="+written).Dir, "p")
		got := consumer(t, base+"-SP SSL -APF '"+file+"'", none).Connection.Security.TrustStore
		equal(t, written, got, `C:\users\trust.jks`)
	}
}

func TestBadFiles(t *testing.T) {
	for text, want := range map[string]string{
		"\n\nfetch.min.bytes=1 # one":          `fetch.min.bytes "1 # one" at line 3 of p: expected a whole number`,
		"a=\\\n b\nclient.id=\\u12":            `four hexadecimal digits at line 3 of p`,
		"\xfe\xed\xfe\xed\x00\x00\x00\x02\x01": "is not a properties file",
		`bootstrap.servers="a:1"`:              "remove the quotes",
		strings.Repeat("1042,eu\n", 2001):      "limit of 2000 properties",
		"SECURITY_PROTOCOL=SSL":                "did you mean security.protocol?",
		"export security.protocol=SSL":         "did you mean security.protocol?",
		`"security.protocol": "SSL",`:          "did you mean security.protocol?",
		strings.Repeat("#", 4<<20+1):           "limit of 4 MiB",
	} {
		_, err := commands.ParseConsumer(base+"-APF p", inFolder(t, "p", text))
		refused(t, text[:min(len(text), 40)], err, fault.Usage, want)
	}
}
