package rules

import (
	"cmp"
	"crypto/hmac"
	"crypto/md5"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"strings"

	"kafka-adapter/internal/format/record"
)

var digestFunctions = map[string]function{
	"uuid":    {0, 0, uuid},
	"sha256":  {1, 1, func(c *call) value { return digest(sha256.New(), c.text(0)) }},
	"md5":     {1, 1, func(c *call) value { return digest(md5.New(), c.text(0)) }},
	"hmac":    {2, 3, keyedDigest},
	"toHex":   {1, 1, toHex},
	"fromHex": {1, 1, fromHex},
}

// uuid is of version 4 (RFC 9562).
func uuid(c *call) value {
	var id [16]byte
	_, _ = io.ReadFull(cmp.Or(c.state.Random, rand.Reader), id[:]) // neither ever fails
	id[6], id[8] = id[6]&0x0f|0x40, id[8]&0x3f|0x80
	return record.NewText(fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
}

func digest(h hash.Hash, text string) value {
	_, _ = io.WriteString(h, text) // a hash never fails
	return record.NewText(hex.EncodeToString(h.Sum(nil)))
}

var hashes = map[string]func() hash.Hash{"md5": md5.New, "sha1": sha1.New, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New}

// keyedDigest quotes neither the key nor the hash's name in an error: they may have been swapped.
func keyedDigest(c *call) value {
	text, key := c.text(0), c.args[1].Content().Text()
	newHash := hashes[strings.ToLower(strings.ReplaceAll(c.textOr(2, "sha256"), "-", ""))]
	switch {
	case key == "":
		return c.fail(errors.New("the key must be text that is not empty"))
	case newHash == nil:
		return c.fail(errors.New("the hash must be md5, sha1, sha256, sha384 or sha512"))
	}
	return digest(hmac.New(newHash, []byte(key)), text)
}

func toHex(c *call) value {
	text := c.text(0)
	if !c.fits(0, len(text), 2) {
		return value{}
	}
	return record.NewText(hex.EncodeToString([]byte(text)))
}

// fromHex also reads spaces and hyphens between the digits, and the prefixes of C and PostgreSQL.
func fromHex(c *call) value {
	digits := strings.Map(func(r rune) rune {
		if r <= ' ' || r == '-' || r == ':' {
			return -1
		}
		return r
	}, strings.TrimPrefix(strings.TrimPrefix(c.text(0), "0x"), `\x`))
	data, err := hex.DecodeString(digits)
	if err != nil {
		return c.fail(fmt.Errorf("%s is not pairs of hexadecimal digits", record.Excerpt(c.text(0))))
	}
	return record.NewBinary(string(data))
}
