// Package apache obtains Apache Kafka and runs it on loopback: in KRaft mode,
// or with ZooKeeper before version 3.3.
// It needs Java 17 or later, and no *testing.T, so that programs can use it too.
//
// KAFKA_HOME names an unpacked distribution. Without it, Maven fetches the
// jars of KAFKA_VERSION once, into the user's cache folder.
package apache

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
)

const defaultVersion = "4.4.0"

// Without slf4j-simple the broker logs nothing; the tools need kafka-streams to load.
const pom = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafka-adapter</groupId><artifactId>kafka-jars</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-tools</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.apache.kafka</groupId><artifactId>kafka-streams</artifactId><version>%[1]s</version></dependency>
    <dependency><groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version></dependency>
  </dependencies>
</project>
`

// LightJVM trades peak speed for a quick start and little memory. Benchmarks must not use it.
var LightJVM = []string{
	"-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
	"-XX:+UnlockDiagnosticVMOptions", "-XX:-BytecodeVerificationRemote", "-XX:-PrintWarnings",
}

// FullJVM is what Kafka's own start script uses.
var FullJVM = []string{
	"-Xms1g", "-Xmx1g", "-server", "-XX:+UseG1GC", "-XX:MaxGCPauseMillis=20",
	"-XX:InitiatingHeapOccupancyPercent=35", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxInlineLevel=15",
}

var jarFolder = sync.OnceValues(findJars)

// Java returns a command that runs a class, or a source file, with Kafka's jars
// on the class path. Nil options mean LightJVM.
func Java(ctx context.Context, options []string, class string, args ...string) (*exec.Cmd, error) {
	return JavaWith(ctx, jarFolder, options, class, args...)
}

// JavaWith is Java with the jars in the folder that find returns.
func JavaWith(ctx context.Context, find func() (string, error), options []string, class string, args ...string) (*exec.Cmd, error) {
	if _, err := exec.LookPath("java"); err != nil {
		return nil, fmt.Errorf("real Kafka needs Java 17 or later: %w", err)
	}
	jars, err := find()
	if err != nil {
		return nil, err
	}
	if options == nil {
		options = LightJVM
	}
	common := []string{"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", filepath.Join(jars, "*")}
	cmd := exec.CommandContext(ctx, "java", slices.Concat(common, options, []string{class}, args)...)
	DieWithParent(cmd)
	return cmd, nil
}

// ConsoleProducer returns the class of Kafka's console producer, which moved in version 4.
func ConsoleProducer() (string, error) {
	moved, err := AtLeast("4.0")
	if moved {
		return "org.apache.kafka.tools.ConsoleProducer", nil
	}
	return "kafka.tools.ConsoleProducer", err
}

func findJars() (string, error) {
	if home := os.Getenv("KAFKA_HOME"); home != "" {
		libs := filepath.Join(home, "libs")
		if _, err := os.Stat(libs); err != nil {
			return "", fmt.Errorf("KAFKA_HOME is not an unpacked Kafka distribution: %w", err)
		}
		return libs, nil
	}
	version := cmp.Or(os.Getenv("KAFKA_VERSION"), defaultVersion)
	libs, err := Jars("kafka-"+version, fmt.Sprintf(pom, version))
	if err != nil {
		return "", fmt.Errorf("cannot fetch Kafka %s (install Maven, or set KAFKA_HOME): %w", version, err)
	}
	return libs, nil
}

// Jars returns a folder with the dependencies of a Maven project, which it fetches on first use.
func Jars(product, project string) (string, error) {
	return Cached(product, "libs", func(libs string) error { return fetchJars(project, libs) })
}

func fetchJars(project, libs string) error {
	dir := filepath.Dir(libs)
	if err := os.WriteFile(filepath.Join(dir, "pom.xml"), []byte(project), 0o600); err != nil {
		return err
	}
	maven := exec.Command("mvn", "--batch-mode", "--quiet", "dependency:copy-dependencies",
		"-DexcludeArtifactIds=slf4j-reload4j,slf4j-log4j12", // older versions bring one, which would swallow the log
		"-DoutputDirectory="+libs)
	maven.Dir = dir
	if output, err := maven.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
