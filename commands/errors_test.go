package commands_test

import (
	"fmt"
	"strings"
	"testing"

	"kafka-adapter/commands"
	"kafka-adapter/internal/fault"
)

func TestErrorsNameCausePlaceAndFix(t *testing.T) {
	for _, c := range []struct {
		side       commands.Side
		text, want string
	}{
		{get, "", "no broker is named; add -SRV"},
		{get, "-SRV a", "no topic is named; add -TP"},
		{get, "orders", `"orders" at column 1 is not a command`},
		{put, base + "-KEY -x", "give -KEY its value, in quotes"},
		{get, base + "-format json", "own options have two dashes"},
		{get, base + "-GDI billing", "unknown command -GDI at column 27; did you mean -GID?"},
		{get, base + "\n  -topics x", "unknown command -topics at line 2, column 3; did you mean -TOPIC?"},
		{get, base + "-WHATEVER", "unknown command -WHATEVER"},
		{get, base + "-ILread_committed", "write -IL read_committed"},
		{get, base + "-ilread_committed", "write -IL read_committed"},
		{get, base + "-GID=billing", "write -GID billing"},
		{get, base + "-QTY5", "write -QTY 5"},
		{get, base + "-FMAB 52428800-AOR none", "write 52428800 -AOR"},
		{get, base + "-QTY 5-SYNC", "write 5 -SYNC"},
		{get, "-SRV localhost:9092-TP orders", "write localhost:9092 -TP"},
		{get, "-SRV a -TP orders-GID billing", "write orders -GID"},
		{get, base + "--GID x", "has two dashes; write -GID"},
		{get, base + "--format json", `"--format" at column 27 is not an adapter command`},
		{get, base + "- GID x", "the dash at column 27 begins no command"},
		{get, base + "-QTY 1 GID x", "did you mean -GID?"},
		{get, base + "-GID night batch", `-GID takes one value, but "batch" follows at column 38; put quotes`},
		{get, base + "-SYNC true", "-SYNC takes no value"},
		{get, base + "-GID -QTY 1", "-GID at column 27 has no value; write -GID text"},
		{get, base + `-GID ""`, "the value is empty"},
		{get, base + "-GID+ x", "takes no +"},
		{get, base + `-GID "night`, "the quote at column 32 is never closed"},
		{get, base + `-GID "a"-QTY 1`, "a space must follow the closing quote at column 34"},
		{get, base + "-GID a -groupid b", "-GID at column 34 repeats -GID at column 27"},
		{get, base + "-T -TV", "-TV at column 30 repeats -T"},
		{get, base + "-GID 'a\nb'", "without control characters"},
		{get, base + "-HDR 4", `-HDR "4" at column 32: expected 1, 2 or 3`},
		{get, base + "-QTY 0", "from 1 up, or S"},
		{get, base + "-QTY -1", "from 1 up, or S"},
		{get, base + "-LSN 0,5", "expected seconds"},
		{get, base + "-LSN 1m", "expected seconds"},
		{get, base + "-LSN 99999999999999", "expected seconds"},
		{get, base + "-FMAB 2147483648", "from 1 to 2147483647"},
		{get, base + "-FROM 2026-03-01T08:00:00", "with its zone"},
		{get, base + "-FROM 1969-12-31T23:59:59Z", "begin in 1970"},
		{get, base + "-KHM avro", "needs a schema"},
		{get, base + "-ETP orders", "is also read by -TP"},
		{get, base + "-CU set", "needs two topics"},
		{get, base + "-TP b:0 -CU set", "names a partition"},
		{get, base + "-TP orders:1", "named already"},
		{get, base + "-TP a:0-1 a:0-2", "named already"},
		{get, base + "-TP a/b", "holds only the letters"},
		{get, base + "-TP ..", "expected the name of a topic"},
		{get, base + "-TP " + strings.Repeat("a", 250), "at most 249"},
		{get, base + "-TP a:x", "expected topic, topic:partition"},
		{get, base + "-TP a:*-5", "expected topic, topic:partition"},
		{get, base + "-TP a:0--5", "expected topic, topic:partition"},
		{get, base + "-TP 'a -GID b'", "a command seems to be part"},
		{get, "-TP a -SRV localhost 9092", "expected host:port"},
		{get, "-TP a -SRV a:99999", "expected a port"},
		{get, "-TP a -SRV ::1", "brackets"},
		{get, "-TP a -SRV https://a", "not a web address"},
		{get, "-TP a -SRV SASL_SSL://a -SP SSL", "prefix of a secured listener"},
		{get, base + "-TSL trust.jks", "-SP SSL"},
		{get, base + "-AP ssl.protocol=TLSv1.2", "would go unused"},
		{get, base + "-SP SSL -AP ssl.provider=BCJSSE", "ssl.provider at column 39 is a security property that cannot be honoured"},
		{get, base + "-SP SSL -AP ssl.keystore.type=PKCS11", "only JKS, PKCS12 or PEM"},
		{get, base + "-SP SSL -AP enable.ssl.certificate.verification=false", "only true"},
		{get, base + "-SP SASL_SSL -AP sasl.login.callback.handler.class=com.example.OAuthBearerLoginCallbackHandler", "only Kafka's own"},
		{get, base + "-AP securty.protocol=SSL", "did you mean security.protocol?"},
		{get, base + "-AP spring.kafka.security.protocol=SSL", "did you mean security.protocol?"},
		{get, base + "-AP client.id = a", "expects key=value"},
		{get, base + "-AP client.id=a,group.id=b", "two pairs of -AP are joined"},
		{get, base + "-AP session.timeout.ms=5 heartbeat.interval.ms=5", "is not below"},
		{get, base + "-AP partition.assignment.strategy=sticky", "only the range, roundrobin and cooperative-sticky"},
		{get, base + "-APF missing.properties", "cannot read the file of -APF at column 27: missing.properties"},
		{get, base + "-GID \x00", "NUL"},
		{get, base + strings.Repeat(" ", 64<<10), "limit of 64 KiB"},
		{put, "-SRV a", "no topic is named"},
		{put, "-SRV a -HDR 1", "a version 1 header holds none"},
		{put, base + "refunds", "a producer takes one"},
		{put, "-SRV a -TP a:*", "only a consumer takes"},
		{put, base + "-EI -ACK 1", `-EI at column 27 needs -ACK all, which -ACK "1" at column 31 rules out`},
		{put, base + "-EI -RET 0", "needs retries"},
		{put, base + "-EI -AP max.in.flight=6", "needs at most 5"},
		{put, base + "-TID a -ACK 0", "needs -ACK all"},
		{put, base + "-TID a -EI false", "needs idempotence"},
		{put, base + "-ACKFILE a -ACK 0", "brokers report no offsets"},
		{put, base + "-LM 120000", "expire unsent"},
		{put, base + "-H novalue", "expected name=value"},
		{put, base + "-AP partitioner=consistent_random", "only Java's default"},
	} {
		_, err := commands.Explain(c.text, c.side, none)
		refused(t, fmt.Sprintf("%.100s", c.text), err, fault.Usage, c.want)
	}
}

func TestWarnings(t *testing.T) {
	for _, c := range []struct {
		side       commands.Side
		text, want string
	}{
		{get, "-ACK 1", "-ACK is for a producer, and has no effect on a consumer"},
		{put, "-AP group.id=a", "group.id is for a consumer"},
		{get, "-AP enable.auto.commit=true", "-OCS says when"},
		{get, "-AP sesion.timeout.ms=1", "did you mean session.timeout.ms?"},
		{get, "-AP max.poll.records=1", "max.poll.records at column 31 is not a property that kafka-adapter uses"},
		{get, "-AP client.id=a client.id=b", "and again at column 43, which counts"},
		{get, "-AP partition.assignment.strategy=range,sticky", "others are not offered"},
		{get, "-AP group.protocol=streams", "neither classic nor consumer"},
		{get, "-AP group.remote.assignor=range", "has no effect without group.protocol=consumer"},
		{get, "-AP group.protocol=consumer session.timeout.ms=9000", "group.consumer.session.timeout.ms"},
		{get, "-AP group.protocol=consumer partition.assignment.strategy=range", "only on a broker that lacks"},
		{get, "-SP SASL_SSL -AP sasl.login.refresh.window.factor=0.5", "has no effect"},
		{put, "-AP max.in.flight=100", "lowered to 5"},
		{put, "-HDR 2 -HSZ formula", "without -HDR 3"},
	} {
		explanation, err := commands.Explain(base+c.text, c.side, none)
		if err != nil {
			t.Errorf("%s: %v", c.text, err)
		} else if w := explanation.Warnings; len(w) != 1 || !strings.Contains(w[0], c.want) {
			t.Errorf("%s: got %q, want %q", c.text, w, c.want)
		}
	}
}

// Every way of getting a secret wrong that people are known for.
func TestSecretsAreNeverShown(t *testing.T) {
	const secret = "xyzzy"
	t.Setenv("PLANTED", secret)
	t.Setenv("PAIR", "client.id="+secret)
	jaas := "sasl.jaas.config=org.example.Module required"
	o := inFolder(t,
		"secret.txt", secret+"\n",
		"broken.properties", "security.protocol=SASL_SSL\n"+jaas+"\n password=\""+secret+"\";\n"+secret+"\n"+secret+".more\n="+secret,
		"escape.properties", `sasl.password=`+secret+`\user`,
		"twice.properties", "security.protocol=SSL\nssl.truststore.password="+secret+"1\nssl.truststore.password="+secret+"2",
		"client.properties", "client.id=other",
	)
	o.Resources = commands.Resources{"spaced": "a " + secret, "dashed": "a -" + secret}
	for _, text := range []string{
		"-TSP $", "-TSP -$", "-TSP a $", "-TSP a -$", "-TSP$", "-TSP=$", "-TPS $", "-TSP $ -TSP $", "-TSP '$", "-TSP 'a'$",
		"-TSP a%$%b", "-TSP $-KSL x", "-TSP --$", "-TSP %spaced%", "-TSP %dashed%", "-TSP $ -APF twice.properties", "--TSP=$",
		"-AP ssl.key.password= $", "-AP ssl.key.password $", "-AP ssl.key.pasword=$", "-APssl.key.password=$", "-AP sasl.password=a%$%b",
		"-AP " + jaas + ` password="$";`, "-AP sasl.password=a $=b", "-AP password=$", "-SYNC ssl.key.password=$", "-ssl.key.password=$",
		"-SP SASL_SSL -AP sasl.oauthbearer.token.endpoint.url=https://me:$@localhost/t", "-SP SASL_SSL -AP ssl.ca.pem=$ sasl.password=$",
		"-SP SASL_SSL -AP sasl.oauthbearer.token.endpoint.url=https://localhost/t?key=$", "-AP bootstrap.servers=me:$@localhost",
		"-APF broken.properties", "-APF escape.properties", "-APF %env:PLANTED%",
		"-QTY %env:PLANTED%", "-GID %env:PLANTED%", "-GID a %env:PLANTED%", "-TP %file:secret.txt%/", "-T %file:secret.txt%",
		"-AP %env:PAIR%", "-AP bootstrap.servers=%env:PLANTED%", "-CID %env:PLANTED% -APF client.properties",
		"-TP %env:PLANTED% -ETP %env:PLANTED%",
	} {
		for _, prefix := range []string{base, base + "-TSL trust.jks -AP security.protocol=SASL_SSL "} {
			text := prefix + strings.ReplaceAll(text, "$", secret)
			explanation, err := commands.Explain(text, get, o)
			output := fmt.Sprintf("%+v", explanation)
			if err != nil {
				output = fault.Describe(err)
			}
			if strings.Contains(output, secret) {
				t.Errorf("%s\nshows the secret: %s", text, output)
			}
		}
	}
}
