package fault

import "fmt"

// Place names a message for an error or a log.
func Place(topic string, partition int32, offset int64) string {
	return fmt.Sprintf("topic %s partition %d offset %d", topic, partition, offset)
}

// ShortPlace names a message in the form that -TP and the verbs take, as in orders:0-7.
func ShortPlace(topic string, partition int32, offset int64) string {
	return fmt.Sprintf("%s:%d-%d", topic, partition, offset)
}
