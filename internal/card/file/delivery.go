package file

import (
	"io"
	"io/fs"
	"strconv"
)

// Delivery returns the card.Content.Delivery of a regular file.
func Delivery(info fs.FileInfo) string {
	return strconv.FormatInt(info.ModTime().UnixNano(), 10) + "/" + strconv.FormatInt(info.Size(), 10)
}

// deliveryOf returns "" unless r is a regular file.
func deliveryOf(r io.Reader) string {
	file, ok := r.(fs.File)
	if !ok {
		return ""
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return ""
	}
	return Delivery(info)
}
