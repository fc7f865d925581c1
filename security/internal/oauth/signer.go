package oauth

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"kafka-adapter/internal/fault"
)

// Sign returns a JWT (RFC 7519) whose algorithm is RS256 or ES256.
func Sign(header, claims map[string]json.RawMessage, algorithm string, key crypto.PrivateKey) (string, error) {
	var signed []byte
	for _, part := range []map[string]json.RawMessage{header, claims} {
		text, err := json.Marshal(part)
		if err != nil {
			return "", err
		}
		signed = append(base64.RawURLEncoding.AppendEncode(signed, text), '.')
	}
	digest := sha256.Sum256(signed[:len(signed)-1])
	signature, err := signDigest(digest[:], algorithm, key)
	if err != nil {
		return "", err
	}
	return string(base64.RawURLEncoding.AppendEncode(signed, signature)), nil
}

func signDigest(digest []byte, algorithm string, key crypto.PrivateKey) ([]byte, error) {
	if key, ok := key.(*rsa.PrivateKey); ok && algorithm == "RS256" {
		return rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest)
	}
	if key, ok := key.(*ecdsa.PrivateKey); ok && algorithm == "ES256" && key.Curve == elliptic.P256() {
		r, s, err := ecdsa.Sign(rand.Reader, key, digest)
		if err != nil {
			return nil, err
		}
		// RFC 7518 wants the two numbers side by side, not in ASN.1.
		return append(r.FillBytes(make([]byte, 32)), s.FillBytes(make([]byte, 32))...), nil
	}
	return nil, fault.Refuse(fmt.Sprintf("the assertion's key cannot sign with %s", algorithm),
		"set sasl.oauthbearer.assertion.algorithm to RS256 for an RSA key, or to ES256 for a P-256 key")
}
