package secured

import "testing"

// The secrets of the rig. Each starts with Planted, for tests to search output for.
const (
	Planted       = "planted-"
	StorePassword = Planted + "store-5c1e"
	KeyPassword   = Planted + "key-77ab"
	TrustPassword = Planted + "trust-90fd"
	Password      = Planted + "sasl-31d8"
	ClientSecret  = Planted + "oauth-e6b2"
)

var stores shared[Folder]

// Stores returns a folder of stores made by openssl and keytool. It skips the test unless KAFKA_TEST=real.
//
//	ca.pem, trust.jks, trust-keytool.p12, trust-openssl.p12   the authority (TrustPassword)
//	broker.p12                                                for localhost (StorePassword)
//	client.crt, client.key, client-encrypted.key              CN=orders (KeyPassword)
//	client-openssl.p12, client-legacy.p12, client-keytool.p12 the same (StorePassword)
//	client.jks                                                the same (StorePassword and KeyPassword)
func Stores(t testing.TB) *Folder {
	t.Helper()
	return stores.get(t, makeStores)
}

func makeStores(t testing.TB) *Folder {
	f := newFolder(t)
	const (
		request  = "openssl req -x509 -newkey rsa:2048 -nodes -days 90 "
		signed   = " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:false"
		export   = "openssl pkcs12 -export -certfile ca.pem -passout pass:" + StorePassword
		convert  = "keytool -importkeystore -srckeystore client-openssl.p12 -srcalias orders -srcstorepass " + StorePassword + " -deststorepass " + StorePassword
		importCA = "keytool -importcert -alias ca -file ca.pem -storepass " + TrustPassword
	)
	for _, line := range []string{
		request + "-subj /CN=Test-Authority -keyout ca.key -out ca.pem",
		request + "-subj /CN=broker -keyout broker.key -out broker.crt -addext subjectAltName=DNS:localhost,IP:127.0.0.1" + signed,
		request + "-subj /CN=orders -keyout client.key -out client.crt" + signed,
		"openssl pkcs8 -topk8 -in client.key -out client-encrypted.key -passout pass:" + KeyPassword,
		export + " -in broker.crt -inkey broker.key -out broker.p12",
		export + " -in client.crt -inkey client.key -name orders -out client-openssl.p12",
		export + " -in client.crt -inkey client.key -legacy -out client-legacy.p12",
		"openssl pkcs12 -export -nokeys -in ca.pem -out trust-openssl.p12 -passout pass:" + TrustPassword,
		convert + " -destkeystore client.jks -deststoretype JKS -destkeypass " + KeyPassword,
		convert + " -destkeystore client-keytool.p12 -deststoretype PKCS12",
		importCA + " -keystore trust.jks -storetype JKS",
		importCA + " -keystore trust-keytool.p12 -storetype PKCS12",
	} {
		f.Run(t, line)
	}
	return &f
}
