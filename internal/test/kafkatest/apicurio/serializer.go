package apicurio

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
	"sync"

	"kafka-adapter/internal/test/kafkatest/apache"
)

const serializerVersion = "2.6.13.Final"

// The serializer brings Apache Avro and Kafka's client with it.
const serializerPOM = `<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kafka-adapter</groupId><artifactId>apicurio-serializer</artifactId><version>1</version>
  <dependencies>
    <dependency><groupId>io.apicurio</groupId><artifactId>apicurio-registry-serdes-avro-serde</artifactId><version>` + serializerVersion + `</version></dependency>
  </dependencies>
</project>
`

var serializerJars = sync.OnceValues(func() (string, error) {
	libs, err := apache.Jars("apicurio-serializer-"+serializerVersion, serializerPOM)
	if err != nil {
		return "", fmt.Errorf("cannot fetch Apicurio's Avro serializer (install Maven): %w", err)
	}
	return libs, nil
})

// Java returns a command that runs a source file with Apicurio's Avro serializer on the class path.
func Java(ctx context.Context, source string, args ...string) (*exec.Cmd, error) {
	return apache.JavaWith(ctx, serializerJars, nil, source, args...)
}

// OwnAPI turns a Registry's URL into that of Apicurio's own API, which its serializer uses.
func OwnAPI(url string) string {
	return strings.Replace(url, "/apis/ccompat/v6", "/apis/registry/v2", 1)
}
