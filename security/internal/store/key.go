package store

import (
	"crypto"
	"crypto/x509"
	"errors"
	"strings"

	"github.com/youmark/pkcs8"
	"software.sslmate.com/src/go-pkcs12"

	"kafka-adapter/internal/fault"
)

var errKeyType = fault.Hint(errors.New("the private key is damaged, or is not RSA, ECDSA or Ed25519"),
	"old versions of keytool make DSA keys unless given -keyalg RSA")

func parseKey(der []byte) (crypto.PrivateKey, error) {
	if key, err := x509.ParsePKCS8PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParsePKCS1PrivateKey(der); err == nil {
		return key, nil
	}
	if key, err := x509.ParseECPrivateKey(der); err == nil {
		return key, nil
	}
	return nil, errKeyType
}

// encryptedKey reads a PKCS#8 EncryptedPrivateKeyInfo. The pkcs12 library goes
// first, because pkcs8 misreads Java's PBKDF2 parameters; that one adds scrypt and PBES2 with 3DES.
func encryptedKey(der []byte) lockedKey {
	return func(password string) (crypto.PrivateKey, error) {
		key, err := decryptKeyBag(der, password)
		switch {
		case err == nil:
			return key, nil
		case strings.Contains(err.Error(), "error parsing PKCS#8"): // it was decrypted
			return nil, errKeyType
		case password == "" || !isUnsupported(err):
			return nil, ErrKeyPassword
		}
		key, err = decryptPBES2(der, password)
		switch {
		case err == nil:
			return key, nil
		case strings.Contains(err.Error(), "incorrect password"):
			return nil, ErrKeyPassword
		default:
			return nil, fault.Hint(errors.New("the key's encryption is not supported"),
				"encrypt it anew with openssl pkcs8 -topk8 -v2 aes-256-cbc")
		}
	}
}

func decryptPBES2(der []byte, password string) (key crypto.PrivateKey, err error) {
	defer func() {
		if recover() != nil { // the library does not check the sizes of the IV and the data
			err = errors.New("damaged key")
		}
	}()
	key, _, err = pkcs8.ParsePrivateKey(der, []byte(password))
	return key, err
}

// isUnsupported also goes by the text, because the library flattens some of its errors.
func isUnsupported(err error) bool {
	var unsupported pkcs12.NotImplementedError
	return errors.As(err, &unsupported) || strings.Contains(err.Error(), "is not supported")
}
