// Package schemas tests the built program's Avro, Protobuf and JSON Schema from outside.
//
// The judge is Confluent's Python client. testdata/judge.py holds each sample
// twice, as a Python value and as the JSON that the manual promises for it, and
// runs Confluent's serializers and deserializers; kgo carries their bytes.
// KAFKA_TEST_PYTHON names a Python that has testdata/requirements.txt.
package schemas
