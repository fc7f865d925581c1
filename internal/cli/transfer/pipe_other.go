//go:build !linux

package transfer

import "os"

func enlargePipe(*os.File) {}

func checkPipe(*os.File) error { return nil }
