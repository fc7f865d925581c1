//go:build !linux

package transfer

import "os"

func enlargePipe(*os.File) {}
