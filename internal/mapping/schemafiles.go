package mapping

import (
	"kafka-adapter/commands"
	"kafka-adapter/internal/schema"
)

// schemaFiles returns the schema files of the map's cards and calls, with those that they import.
func (m *Map) schemaFiles() (files []string) {
	add := func(consumer *commands.Consumer, producer *commands.Producer) {
		if consumer != nil {
			files = append(files, schema.Files(consumer.Schemas)...)
		}
		if producer != nil {
			files = append(files, schema.Files(producer.Schemas)...)
		}
	}
	for _, in := range m.inputs {
		add(in.consumer, nil)
	}
	for _, out := range m.outputs {
		add(nil, out.producer)
	}
	for _, c := range m.calls {
		add(c.consumer, c.producer)
	}
	return files
}
