//go:build !linux

package main

import (
	"errors"
	"os"
	"os/exec"
)

var errLinuxOnly = errors.New("the benchmark runs on Linux only")

func ownGroup(*exec.Cmd)  { check(errLinuxOnly) }
func interrupt(*exec.Cmd) { check(errLinuxOnly) }
func widen(*os.File)      { check(errLinuxOnly) }
