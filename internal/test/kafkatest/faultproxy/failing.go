package faultproxy

import (
	"fmt"
	"reflect"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Failing returns a Rule.Answer that fails a request with one of Kafka's
// errors. It knows the requests that write to partitions, Fetch, and those
// whose reply has a single error code.
func Failing(err *kerr.Error) func(kmsg.Request) kmsg.Response {
	return func(request kmsg.Request) kmsg.Response {
		reply := request.ResponseKind()
		to, from := reflect.ValueOf(reply).Elem(), reflect.ValueOf(request).Elem()
		switch kmsg.Key(request.Key()) {
		case kmsg.Produce, kmsg.Fetch, kmsg.OffsetCommit, kmsg.TxnOffsetCommit, kmsg.ListOffsets:
			failPartitions(to, from, err.Code)
		default:
			code := to.FieldByName("ErrorCode")
			if !code.IsValid() {
				panic(fmt.Sprintf("faultproxy: Failing does not know %T", request))
			}
			code.SetInt(int64(err.Code))
		}
		return reply
	}
}

// failPartitions mirrors a request's topics and partitions in its reply. Each
// kind of request has types of its own for them, with the same field names.
func failPartitions(reply, request reflect.Value, code int16) {
	for _, asked := range request.FieldByName("Topics").Seq2() {
		topic := appendDefault(reply.FieldByName("Topics"))
		copyFields(topic, asked, "Topic", "TopicID")
		for _, askedPartition := range asked.FieldByName("Partitions").Seq2() {
			partition := appendDefault(topic.FieldByName("Partitions"))
			copyFields(partition, askedPartition, "Partition")
			partition.FieldByName("ErrorCode").SetInt(int64(code))
		}
	}
}

func appendDefault(list reflect.Value) reflect.Value {
	element := reflect.New(list.Type().Elem())
	element.MethodByName("Default").Call(nil)
	list.Set(reflect.Append(list, element.Elem()))
	return list.Index(list.Len() - 1)
}

func copyFields(to, from reflect.Value, names ...string) {
	for _, name := range names {
		if field := from.FieldByName(name); field.IsValid() {
			to.FieldByName(name).Set(field)
		}
	}
}
