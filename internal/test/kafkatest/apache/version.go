package apache

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// AtLeast reports whether the Kafka in use is the given release, such as "3.0", or a later one.
func AtLeast(release string) (bool, error) {
	jars, err := jarFolder()
	if err != nil {
		return false, err
	}
	const prefix = "kafka-clients-"
	found, _ := filepath.Glob(filepath.Join(jars, prefix+"*.jar")) // a bad pattern finds nothing
	if len(found) == 0 {
		return false, fmt.Errorf("%s has no %s*.jar to tell Kafka's version by", jars, prefix)
	}
	version := strings.TrimPrefix(filepath.Base(found[0]), prefix)
	return slices.Compare(majorMinor(version), majorMinor(release)) >= 0, nil
}

func majorMinor(version string) []int {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // what is missing counts as zero
	return []int{major, minor}
}
