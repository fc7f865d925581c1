// Package apicurio obtains Apicurio Registry and runs it on loopback, in memory.
// Unlike srfake it enforces compatibility, once a level is set; it has no GUIDs.
//
// APICURIO_ARCHIVE names its .tar.gz. Without that, Maven fetches it. It is
// unpacked once, into the user's cache folder.
package apicurio

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"

	"kafka-adapter/internal/test/kafkatest/apache"
	"kafka-adapter/internal/test/kafkatest/ports"
	"kafka-adapter/internal/test/testkit"
)

const (
	version      = "2.3.1.Final"
	name         = "apicurio-registry-app-" + version
	startTimeout = 4 * time.Minute // a start takes seconds, but many times that on a busy machine
)

// Registry is a running Apicurio.
type Registry struct {
	// URL is the base of its copy of Confluent's API.
	URL     string
	process *os.Process
	exited  chan struct{}
	log     testkit.Buffer
}

// Start runs a registry, and waits until it serves.
func Start() (*Registry, error) {
	dir, err := apache.Cached("apicurio-"+version, "app", unpack)
	if err != nil {
		return nil, err
	}
	addr, err := ports.Free()
	if err != nil {
		return nil, err
	}
	host, port, err := net.SplitHostPort(addr)
	if err != nil {
		return nil, err
	}
	r := &Registry{URL: "http://" + addr + "/apis/ccompat/v6", exited: make(chan struct{})}
	cmd := exec.Command("java", slices.Concat(apache.LightJVM, []string{
		"-Dquarkus.http.host=" + host, "-Dquarkus.http.port=" + port, "-Dregistry.enable.sentry=false",
		"-jar", filepath.Join(dir, name+"-runner.jar"),
	})...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, &r.log, &r.log
	apache.DieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("cannot start Apicurio, which needs Java 17 or later: %w", err)
	}
	r.process = cmd.Process
	go func() {
		_ = cmd.Wait() // the log says why it ended
		close(r.exited)
	}()
	if err := r.awaitReady(); err != nil {
		r.Close()
		return nil, fmt.Errorf("%w; its log:\n%s", err, &r.log)
	}
	return r, nil
}

// Close kills the registry.
func (r *Registry) Close() {
	_ = r.process.Kill() // fails only if it has ended
	<-r.exited
}

func (r *Registry) awaitReady() error {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: startTimeout}
	deadline := time.After(startTimeout)
	for {
		if reply, err := client.Get(r.URL + "/subjects"); err == nil {
			reply.Body.Close()
			if reply.StatusCode == http.StatusOK {
				return nil
			}
		}
		select {
		case <-r.exited:
			return errors.New("the Apicurio server ended while starting")
		case <-deadline:
			return errors.New("the Apicurio server did not start in time")
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func unpack(into string) error {
	archive := os.Getenv("APICURIO_ARCHIVE")
	if archive == "" {
		maven := exec.Command("mvn", "--batch-mode", "--quiet", "dependency:copy", "-DoutputDirectory=.",
			"-Dartifact=io.apicurio:apicurio-registry-app:"+version+":tar.gz:all")
		maven.Dir = into
		if output, err := maven.CombinedOutput(); err != nil {
			return fmt.Errorf("cannot fetch Apicurio (install Maven, or set APICURIO_ARCHIVE): %w\n%s", err, output)
		}
		archive = filepath.Join(into, name+"-all.tar.gz")
		defer os.Remove(archive)
	}
	if output, err := exec.Command("tar", "-xzf", archive, "-C", into).CombinedOutput(); err != nil {
		return fmt.Errorf("cannot unpack %s: %w\n%s", archive, err, output)
	}
	return nil
}
