package main

import (
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"

	"golang.org/x/text/encoding/charmap"
)

// writeRecords writes orders in EBCDIC, as order.cpy lays them out. Cobrix's driver prints the same JSON as we do.
func writeRecords(file io.Writer, want printouts, count int) {
	printed := io.MultiWriter(want[us], want["Cobrix"])
	var data, line []byte
	for id := range count {
		customer, mixed := "Company "+customerID(id), id*104_729
		balance, points, discount := mixed%2e9-1e9, mixed%2e8-1e8, mixed%2e5-1e5

		data = appendEBCDIC(data[:0], fmt.Sprintf("%09d%-30s20260301", id, customer))
		data = appendPacked(data, balance, 11)
		data = binary.BigEndian.AppendUint32(data, uint32(points))
		data = appendZoned(data, discount, 7)
		line = fmt.Appendf(line[:0], `{"NUM":%d,"CUSTOMER":%q,"PLACED":"20260301","BALANCE":%s,"POINTS":%d,"DISCOUNT":%s,"ITEMS":`,
			id, customer, decimal(balance), points, decimal(discount))
		before := '['
		for i := range 5 {
			l := newOrderLine(id, i)
			data = appendEBCDIC(data, fmt.Sprintf("SKU%08d ", l.sku))
			data = binary.BigEndian.AppendUint16(data, uint16(l.quantity))
			data = appendPacked(data, l.price, 9)
			line = fmt.Appendf(line, `%c{"SKU":"SKU%08d","QTY":%d,"PRICE":%s}`, before, l.sku, l.quantity, decimal(l.price))
			before = ','
		}
		must(file.Write(appendEBCDIC(data, " ")))
		must(printed.Write(append(line, "]}\n"...)))
	}
}

func appendEBCDIC(data []byte, text string) []byte {
	for _, char := range text {
		b, _ := charmap.CodePage037.EncodeRune(char) // it has all of ASCII
		data = append(data, b)
	}
	return data
}

// signOf returns the half byte that stands for a number's sign, and the number without it.
func signOf(n int) (sign byte, magnitude int) {
	if n < 0 {
		return 0xd, -n
	}
	return 0xc, n
}

func appendPacked(data []byte, n, digits int) []byte {
	sign, magnitude := signOf(n)
	return must(hex.AppendDecode(data, fmt.Appendf(nil, "%0*d%x", digits, magnitude, sign)))
}

func appendZoned(data []byte, n, digits int) []byte {
	sign, magnitude := signOf(n)
	data = appendEBCDIC(data, fmt.Sprintf("%0*d", digits, magnitude))
	data[len(data)-1] = sign<<4 | data[len(data)-1]&0xf
	return data
}
