package security_test

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"strings"
	"testing"

	"kafka-adapter/internal/test/kafkatest"
	"kafka-adapter/internal/test/kafkatest/secured"
	"kafka-adapter/security"
)

func pemOf(label string, der []byte) string {
	return string(pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der}))
}

// toolServer demands a certificate from the authority that openssl made.
func toolServer(t *testing.T, stores *secured.Folder) *tls.Config {
	broker, err := tls.LoadX509KeyPair(stores.Path("broker.crt"), stores.Path("broker.key"))
	must(t, err)
	clients := x509.NewCertPool()
	clients.AppendCertsFromPEM([]byte(secured.Read(t, stores.Path("ca.pem"))))
	return &tls.Config{Certificates: []tls.Certificate{broker}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: clients}
}

func TestKeysAsOpenSSLEncryptsThem(t *testing.T) {
	stores := secured.Stores(t)
	for _, how := range []string{
		"pkcs8 -topk8 -v2 aes-128-cbc", "pkcs8 -topk8 -v2 des3", "pkcs8 -topk8 -scrypt", "pkcs8 -topk8 -v1 PBE-SHA1-3DES",
		"pkcs8 -topk8 -v2 aes-256-cbc -v2prf hmacWithSHA512", "rsa -traditional -aes256", "rsa -traditional -des3",
	} {
		t.Run(how, func(t *testing.T) {
			s := security.Settings{
				Protocol: security.SSL, TrustStore: stores.Path("ca.pem"),
				CertificateFile: stores.Path("client.crt"), KeyFile: secured.File(t, "key", ""), KeyPassword: secured.KeyPassword,
			}
			stores.Run(t, "openssl "+how+" -in client.key -passout pass:"+secured.KeyPassword+" -out", s.KeyFile)
			wantShake(t, load(t, s), toolServer(t, stores), "orders")

			s.Key, s.KeyFile = security.Secret(strings.ReplaceAll(secured.Read(t, s.KeyFile), "\n", "")), ""
			wantShake(t, load(t, s), toolServer(t, stores), "orders")
			s.KeyPassword = secured.Planted + "wrong"
			wantRefused(t, s, "key password is wrong")
			s.KeyPassword = ""
			wantRefused(t, s, "key needs a password")
		})
	}
}

func TestPKCS12AsOpenSSLWritesIt(t *testing.T) {
	stores := secured.Stores(t)
	for _, how := range []string{"-legacy", "-descert", "-nomac", "-keypbe NONE -certpbe NONE", "-macalg sha512", "-certpbe aes-128-cbc -noiter"} {
		t.Run(how, func(t *testing.T) {
			s := security.Settings{
				Protocol:   security.SSL,
				TrustStore: secured.File(t, "trust", ""), TrustStorePassword: secured.StorePassword,
				KeyStore: secured.File(t, "keys", ""), KeyStorePassword: secured.StorePassword,
			}
			export := "openssl pkcs12 -export -passout pass:" + secured.StorePassword + " " + how
			stores.Run(t, export+" -nokeys -in ca.pem -out", s.TrustStore)
			stores.Run(t, export+" -in client.crt -inkey client.key -out", s.KeyStore)
			wantShake(t, load(t, s), toolServer(t, stores), "orders")
		})
	}
}

// keytool refuses to give a PKCS12 key its own password, but Java's API does it.
const ownKeyPassword = `
import java.io.*;
import java.security.KeyStore;

class Convert {
    public static void main(String[] args) throws Exception {
        char[] storePassword = args[2].toCharArray(), keyPassword = args[3].toCharArray();
        KeyStore from = KeyStore.getInstance(new File(args[0]), storePassword), to = KeyStore.getInstance("PKCS12");
        to.load(null, null);
        for (String alias : new String[] {"first", "second"})
            to.setKeyEntry(alias, from.getKey("orders", keyPassword), keyPassword, from.getCertificateChain("orders"));
        to.setCertificateEntry("ca", from.getCertificateChain("orders")[1]);
        try (OutputStream out = new FileOutputStream(args[1])) { to.store(out, storePassword); }
    }
}`

func TestJavaPKCS12WithTwoKeysUnderTheirOwnPassword(t *testing.T) {
	stores := secured.Stores(t)
	for _, legacy := range []string{"-Dunused", "-Dkeystore.pkcs12.legacy"} {
		path := secured.File(t, "both.p12", "")
		kafkatest.Output(t, kafkatest.Command(t, "java", "-XX:TieredStopAtLevel=1", legacy,
			secured.File(t, "Convert.java", ownKeyPassword), stores.Path("client.jks"), path, secured.StorePassword, secured.KeyPassword))
		wantShake(t, load(t, security.Settings{
			Protocol: security.SSL, TrustStore: path, TrustStorePassword: secured.StorePassword,
			KeyStore: path, KeyStorePassword: secured.StorePassword, KeyPassword: secured.KeyPassword,
		}), toolServer(t, stores), "orders")
	}
}
