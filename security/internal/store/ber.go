package store

import (
	"bytes"
	"encoding/asn1"
	"errors"
)

// Bouncy Castle, and so many a company's certificate portal, writes PKCS12 in
// BER: open-ended lengths and strings in pieces. Java reads that; encoding/asn1 does not.

var errBER = errors.New("invalid ASN.1")

const maxDepth = 32

func unmarshalBER[T any](data []byte, into *T) error {
	der, _, err := toDER(data, 0)
	if err != nil {
		return err
	}
	if _, err := asn1.Unmarshal(der, into); err != nil {
		return errBER
	}
	return nil
}

// toDER converts the first element of data.
func toDER(data []byte, depth int) (der, rest []byte, err error) {
	if len(data) < 2 || depth > maxDepth {
		return nil, nil, errBER
	}
	element := asn1.RawValue{Class: int(data[0] >> 6), IsCompound: data[0]&0x20 != 0, Tag: int(data[0] & 0x1F)}
	if element.IsCompound && data[1] == 0x80 {
		element.Bytes, rest, err = childrenToDER(data[2:], depth, true)
	} else if element.Bytes, rest, err = cutContent(data[1:]); err == nil && element.IsCompound {
		element.Bytes, _, err = childrenToDER(element.Bytes, depth, false)
	}
	if err == nil && element.IsCompound && element.Class == asn1.ClassUniversal && element.Tag == asn1.TagOctetString {
		element.IsCompound = false
		element.Bytes, err = joinOctets(element.Bytes)
	}
	if err != nil {
		return nil, nil, err
	}
	der, err = asn1.Marshal(element)
	return der, rest, err
}

// cutContent splits data, which starts with a definite length, after that many bytes.
func cutContent(data []byte) (content, rest []byte, err error) {
	length, data := uint64(data[0]), data[1:]
	if length >= 0x80 {
		digits := int(length & 0x7F)
		if digits == 0 || digits > 4 || digits > len(data) {
			return nil, nil, errBER
		}
		length = 0
		for _, digit := range data[:digits] {
			length = length<<8 | uint64(digit)
		}
		data = data[digits:]
	}
	if length > uint64(len(data)) {
		return nil, nil, errBER
	}
	return data[:length], data[length:], nil
}

func childrenToDER(data []byte, depth int, openEnded bool) (der, rest []byte, err error) {
	for openEnded || len(data) > 0 {
		if after, ended := bytes.CutPrefix(data, []byte{0, 0}); openEnded && ended {
			return der, after, nil
		}
		var child []byte
		if child, data, err = toDER(data, depth+1); err != nil {
			return nil, nil, err
		}
		der = append(der, child...)
	}
	return der, nil, nil
}

func joinOctets(der []byte) ([]byte, error) {
	var joined []byte
	for len(der) > 0 {
		var piece []byte
		var err error
		if der, err = asn1.Unmarshal(der, &piece); err != nil {
			return nil, errBER
		}
		joined = append(joined, piece...)
	}
	return joined, nil
}
