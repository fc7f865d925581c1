//go:build !linux

package main

func cmdTerminal(s script, _ []string) { s.Fatalf("terminal needs Linux: guard it with [linux]") }
