package security

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kfake"
	"software.sslmate.com/src/go-pkcs12"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
)

// Every run in this package is searched for secrets. These tests give them each chance to show.

func TestSecretsReachNoOutput(t *testing.T) {
	root := secured.NewAuthority(t, "Root")
	client := root.Issue(t, "orders")
	broker, _ := kafkatest.Fake(t, withUsers(kfake.TLS(root.Issue(t, "broker", secured.Loopback).Server(root)))...)
	judge := kafkatest.At(broker.Addr(), judgeTLS(root, client), judgeLogin)
	archive, err := pkcs12.Modern2023.Encode(client.Key, client.Certificate, nil, secured.StorePassword)
	must(t, err)
	server := "-SRV " + broker.Addr() + " -SP SASL_SSL" + trusting(t, root)
	keyStore := " -KSL '" + secured.File(t, "client.p12", archive) + "' -KSP "
	login := fmt.Sprintf(`%s required username=%q password=%q;`, secured.PlainModule, secured.User, secured.Password)
	oneLine := func(text string) string { return strings.ReplaceAll(text, "\n", " \\\n") }

	for name, connection := range map[string]string{
		"commands": server + keyStore + secured.StorePassword + " -AP 'sasl.jaas.config=" + login + "'",
		"resources": server + keyStore + "'%file:" + secured.File(t, "password", secured.StorePassword) + "%'" +
			" -SM SCRAM-SHA-256 -AP sasl.username=orders sasl.password=%env:KAFKA_PASSWORD%",
		"properties": server + properties(t, "sasl.jaas.config="+login, "basic.auth.user.info=user:"+wrong, "my.password="+wrong,
			"ssl.keystore.certificate.chain="+oneLine(client.PEM()), "ssl.keystore.key="+oneLine(client.KeyPEM())),
	} {
		t.Run(name, func(t *testing.T) {
			topic, trace := judge.Topic(t, 1), secured.File(t, "trace", "")
			commands := connection + " -TP " + topic + " -TV+ '" + trace + "'"
			runs := []*process{
				put(t, commands, "payload\n").wait(t, 0),
				get(t, commands).wait(t, 0, "payload"),
				check(t, commands).wait(t, 0),
				check(t, "--json", commands).wait(t, 0),
				start(t, "", "explain", commands).wait(t, 0, "sasl."),
				start(t, "", "explain", "--json", commands).wait(t, 0, "sasl."),
			}
			if runtime.GOOS != "windows" && name == "resources" { // the others leave the variable to the program
				runs = append(runs, start(t, "", "watch", "--until-idle", "100ms", commands+" -OCS never -AOR earliest",
					"--", "sh", "-c", "cat; env; env >&2").wait(t, 0, "PATH="))
			}
			output := secured.Read(t, trace)
			if !strings.Contains(output, "payload") {
				t.Errorf("the trace is not verbose:\n%s", output)
			}
			for _, run := range runs {
				output += run.stdout.String() + run.stderr.String()
			}
			wantNoSecret(t, "the trace", output)
			for _, disguised := range []string{
				hex.EncodeToString([]byte(secured.Password)),
				base64.StdEncoding.EncodeToString([]byte("\x00orders\x00" + secured.Password))[:20],
				strings.Split(client.KeyPEM(), "\n")[2],
			} {
				if strings.Contains(output, disguised) {
					t.Errorf("the output holds %s:\n%s", disguised, output)
				}
			}
		})
	}
}

func TestSecretsReachNoError(t *testing.T) {
	const secret = secured.Password
	server := fakeServer(t, withUsers()...) + " -TP orders"
	tokens := secured.StartTokenServer(t, time.Hour, nil)
	endpoint := strings.Replace(tokens.URL, "//", "//user:"+secret+"@", 1) + "?key=" + secret
	for _, slip := range []string{
		"-KSP " + secret,
		"-SP SSL -KSL client.jks -KSP two " + secret,
		"-SP SSL -KSL client.jks -KSP -" + secret,
		"-SP SSL -KSL client.jks -KSP" + secret,
		"-SP SSL -KSL client.jks -KSP=" + secret,
		"-SP SSL -KSL client.jks -KSP 'unclosed " + secret,
		"-SP SSL -KSL client.jks -KSP " + secret + " -KSP " + secret,
		"-SP SSL -KSL client.jks -KSP a%" + secret + "%b",
		"-SP SSL -KSL client.jks -KSP " + secret + properties(t, "ssl.keystore.password="+wrong),
		"-SP SASL_PLAINTEXT -AP sasl.pasword=" + secret,
		"-SP SASL_PLAINTEXT -AP sasl.jaas.config=" + secured.PlainModule + " required username=u password=" + secret + ";",
		"-SP SASL_PLAINTEXT" + jaasFile(t, secured.PlainModule, `username="u" password="a"%s"`, secret),
		"-SP SASL_PLAINTEXT" + jaasFile(t, secured.PlainModule, `username="u" password="${%s}"`, secret),
		"-SP SASL_PLAINTEXT" + properties(t, "sasl.jaas.config="+secured.PlainModule+" required", "username=u", `password="`+secret+`";`),
		"-SP SASL_PLAINTEXT" + properties(t, `sasl.password=\u`+secret),
		"-SP SASL_PLAINTEXT" + properties(t, "sasl.oauthbearer.token.endpoint.url="+endpoint),
	} {
		get(t, server+" "+slip).wait(t, badUsage)
		check(t, server+" "+slip).wait(t, badUsage)
		explain := start(t, "", "explain", server+" "+slip)
		_ = explain.cmd.Wait() // it opens no store, so only some of these fail
		wantNoSecret(t, "explain", explain.stdout.String()+explain.stderr.String())
	}
}
