package launcher

import (
	"crypto/sha256"
	"io"
	"os"
	"slices"

	"kafka-adapter/commands"
	"kafka-adapter/header"
	"kafka-adapter/internal/card"
	"kafka-adapter/internal/config/textfile"
	"kafka-adapter/internal/fault"
	"kafka-adapter/internal/mapping"
	"kafka-adapter/internal/mapping/program"
)

// Map is what a watch runs, with its input and outputs. Func, Program and
// LoadMap make one.
type Map struct {
	loaded *mapping.Map
	source []string // all that a map file's behaviour depends on
}

// LoadMap reads a map file. Overrides are card overrides such as
// -IAKAFKA1 '-GID billing', and the resources beat the map's own.
func LoadMap(path, overrides string, resources commands.Resources) (*Map, error) {
	return LoadMapToValidate(path, overrides, resources, nil)
}

// LoadMapToValidate is LoadMap for a map that New is to check and nobody is to run. Each variable
// or file of a %env:NAME% or %file:PATH% that is missing gets a stand-in, and missing hears of it.
func LoadMapToValidate(path, overrides string, resources commands.Resources, missing func(*commands.MissingError)) (*Map, error) {
	loaded, err := mapping.Load(path, mapping.LoadOptions{Resources: resources, Overrides: overrides, Missing: missing})
	if err != nil {
		return nil, err
	}
	m := &Map{loaded: loaded}
	text, err := textfile.Read(path)
	if err != nil {
		return nil, fault.Default(fault.Load, err)
	}
	m.source = append([]string{path, overrides, text}, loaded.UsedResources()...)
	for _, file := range loaded.Files() {
		sum, err := digest(file)
		if err != nil {
			return nil, fault.Default(fault.Load, err)
		}
		m.source = append(m.source, sum)
	}
	return m, nil
}

// digest stands for the content of a file, which may be a large look-up table.
func digest(path string) (string, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return "", err // reading a pipe would use it up
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}

// ProgramOptions say how a program is run.
type ProgramOptions struct {
	// Format is the shape of the program's input and output.
	Format header.Format
	// Pipeline, from 1 to 1024, keeps a process for one event after another, as persistent and
	// pipeline do in a map file. It is the most requests that are open at once. With 0, each event starts a process.
	Pipeline int
	// OutageCodes are the exit codes that blame no message. Nil stands for 75, 9 and 12.
	OutageCodes []int
}

// Program makes a map that runs a program for each event, without a shell. The
// program reads the event on standard input and writes to standard output.
// With no program the event passes straight through, and with a nil output the
// result goes to Options.Stdout.
func Program(input *commands.Consumer, output *commands.Producer, options ProgramOptions, args ...string) (*Map, error) {
	if len(args) == 0 && (options.Pipeline != 0 || options.OutageCodes != nil) {
		return nil, fault.Refuse("there is no program to keep running or to give outage codes", "name one, on the command line after --")
	}
	if len(args) == 0 && output != nil && options.Format == header.Lines {
		return nil, fault.Refuse("a copy to Kafka in the lines format would lose keys, tombstones and empty values",
			"leave the format out to copy whole messages, or name a program")
	}
	if options.Pipeline < 0 || options.Pipeline > program.MaxPipeline {
		return nil, fault.New(fault.Usage, "a pipeline holds from 1 to %d requests", program.MaxPipeline)
	}
	spec := program.Spec{Args: args, Pipeline: options.Pipeline, OutageCodes: slices.Clone(options.OutageCodes)}
	loaded, err := mapping.Watch(input, output, spec, options.Format)
	if err != nil {
		return nil, err
	}
	return &Map{loaded: loaded}, nil
}

// trigger returns input 1, or nil if a watch cannot wait on that.
func (m *Map) trigger() card.Trigger {
	if m == nil || m.loaded == nil {
		return nil
	}
	trigger, _ := m.loaded.First().Card.(card.Trigger)
	return trigger
}

// same reports whether two maps are known to do the same. The settings are
// compared as well as the text, since they also come from properties files.
func (m *Map) same(other *Map) bool {
	return m == other || m.source != nil && slices.Equal(m.source, other.source) && m.loaded.SameSettings(other.loaded)
}
