"""GET and PUT of orders with Confluent's Python client.

    peer.py get|put avro|protobuf BROKER REGISTRY TOPIC COUNT|FILE

PYTHONPATH must hold order_pb2, which protoc makes from order.proto.
"""

import gc
import json
import sys
from datetime import datetime
from decimal import Decimal

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.schema_registry import SchemaRegistryClient
from confluent_kafka.serialization import MessageField, SerializationContext

BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}

verb, kind, broker, url, topic, argument = sys.argv[1:]
registry = SchemaRegistryClient({"url": url})
context = SerializationContext(topic, MessageField.VALUE)


def avro():
    """Returns two functions: a message's value to JSON, and back."""
    from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer

    read = AvroDeserializer(registry, conf=BY_TOPIC)
    write = AvroSerializer(registry, registry.get_latest_version(f"{topic}-value").schema, conf=BY_TOPIC)
    dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
    load = json.JSONDecoder(parse_float=Decimal).decode

    def to_json(value):
        order = read(value, context)
        order["total"], order["placed"] = str(order["total"]), order["placed"].isoformat()
        return dump(order)

    def from_json(line):
        order = load(line)
        order["placed"] = datetime.fromisoformat(order["placed"])
        return write(order, context)

    return to_json, from_json


def protobuf():
    from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
    from google.protobuf.json_format import MessageToJson, Parse
    from order_pb2 import Order

    read, write = ProtobufDeserializer(Order, BY_TOPIC), ProtobufSerializer(Order, registry, BY_TOPIC)
    return lambda value: MessageToJson(read(value, context), indent=None), lambda line: write(Parse(line, Order()), context)


def get(to_json, count):
    consumer = Consumer({
        "bootstrap.servers": broker, "group.id": "unused", "enable.auto.commit": False,
        "check.crcs": True, "isolation.level": "read_committed", "fetch.wait.max.ms": 10,
        "fetch.message.max.bytes": 16 << 20, "fetch.queue.backoff.ms": 10,
    })
    consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
    while count > 0:
        messages = consumer.consume(min(count, 10_000), timeout=30)
        if not messages:
            sys.exit(f"{count} messages did not come")
        sys.stdout.write("\n".join([to_json(message.value()) for message in messages]) + "\n")
        count -= len(messages)


def put(from_json, path):
    producer = Producer({
        "bootstrap.servers": broker, "enable.idempotence": True, "acks": "all", "linger.ms": 20,
        "batch.size": 1_000_000, "batch.num.messages": 100_000, "queue.buffering.max.messages": 0,
        "delivery.report.only.error": True,
    })
    with open(path, encoding="utf-8") as lines:
        for line in lines:
            producer.produce(topic, from_json(line))
    producer.flush()


decode, encode = {"avro": avro, "protobuf": protobuf}[kind]()
gc.disable()
if verb == "get":
    get(decode, int(argument))
else:
    put(encode, argument)
