//go:build profile

package main

import (
	"log"
	"os"
	"runtime/pprof"
)

// startProfile writes a CPU profile to a new file in the folder that PROFILES names. See make profile.
func startProfile() (stop func()) {
	file, err := os.CreateTemp(os.Getenv("PROFILES"), "*.pprof")
	if err == nil {
		err = pprof.StartCPUProfile(file)
	}
	if err != nil {
		log.Fatal(err)
	}
	return pprof.StopCPUProfile
}
