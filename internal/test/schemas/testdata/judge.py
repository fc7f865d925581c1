"""Runs Confluent's serializers and deserializers for the Go tests.

Each line of standard input is a request, and gets one line in reply. "write"
returns a sample's records; "read" checks that records hold that sample.
"""

import base64
import importlib
import json
import math
import re
import sys
import tempfile
import traceback
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from importlib.resources import files
from pathlib import Path
from uuid import UUID

from confluent_kafka import schema_registry as sr
from confluent_kafka.schema_registry import confluent
from confluent_kafka.schema_registry.avro import AvroDeserializer, AvroSerializer
from confluent_kafka.schema_registry.confluent.type import decimal_pb2
from confluent_kafka.schema_registry.json_schema import JSONDeserializer, JSONSerializer
from confluent_kafka.schema_registry.protobuf import ProtobufDeserializer, ProtobufSerializer
from confluent_kafka.schema_registry.serde import SchemaId
from confluent_kafka.serialization import SerializationContext
from google.protobuf import any_pb2, descriptor_pb2, descriptor_pool, duration_pb2, message_factory
from google.type import money_pb2
from grpc_tools import protoc

HERE = Path(__file__).parent
BY_TOPIC = {"subject.name.strategy.type": "TOPIC"}

BIG = 2**53 + 1
DIGITS_38 = "123456789012345678901234567890123456.78"


def with_references(client, kind, path, references):
    """Returns a schema, after registering the files that it refers to by name."""
    registered = []
    for name, file in references.items():
        referred = sr.Schema((HERE / file).read_text(), kind)
        client.register_schema(name, referred)
        registered.append(sr.SchemaReference(name, name, client.lookup_schema(name, referred).version))
    return sr.Schema((HERE / path).read_text(), kind, registered)


class Avro:
    def __init__(self, path, references=None):
        self.path, self.references = path, references or {}

    def write(self, client, value, context, config):
        schema = with_references(client, "AVRO", self.path, self.references)
        return AvroSerializer(client, schema, conf=config)(value, context)

    def read(self, client, data, context):
        return AvroDeserializer(client, conf=BY_TOPIC)(data, context)

    def plain(self, value):
        """Drops the names that choose a union's branch, and makes NaN equal itself."""
        if isinstance(value, tuple):
            return self.plain(value[1])
        if isinstance(value, dict):
            return [(name, self.plain(field)) for name, field in value.items()]
        if isinstance(value, list):
            return [self.plain(item) for item in value]
        return "NaN" if isinstance(value, float) and math.isnan(value) else value


class JSON(Avro):
    def write(self, client, value, context, config):
        schema = with_references(client, "JSON", self.path, self.references)
        return JSONSerializer(schema, client, conf=config, json_encode=self.encode)(value, context)

    def read(self, client, data, context):
        return JSONDeserializer(None, schema_registry_client=client, conf=BY_TOPIC, json_decode=self.decode)(data, context)

    @staticmethod
    def encode(value):
        text = json.dumps(value, ensure_ascii=False, default=lambda number: f"<{number}>")
        return re.sub(r'"<([-.\d]+)>"', r"\1", text)

    @staticmethod
    def decode(text):
        return json.loads(text, parse_float=Decimal)


def run_protoc(folder, *arguments):
    with tempfile.TemporaryDirectory() as work:
        known = Path(work, "known")  # Confluent's client has no .proto files
        decimal = descriptor_pb2.FileDescriptorProto.FromString(decimal_pb2.DESCRIPTOR.serialized_pb)
        known.write_bytes(descriptor_pb2.FileDescriptorSet(file=[decimal]).SerializeToString())
        roots = [folder, files("grpc_tools") / "_proto", Path(money_pb2.__file__).parents[2]]
        if protoc.main(["protoc", *(f"-I{root}" for root in roots), f"--descriptor_set_in={known}", *arguments]):
            raise ValueError(f"protoc refuses {arguments}")


def compile_proto(folder, name):
    """Returns the descriptor of a file, as protoc reads it."""
    with tempfile.TemporaryDirectory() as work:
        compiled = Path(work, "compiled")
        run_protoc(folder, f"-o{compiled}", name)
        return descriptor_pb2.FileDescriptorSet.FromString(compiled.read_bytes()).file[0]


def generate_modules(folder):
    """Imports the _pb2 modules of a folder's files. Their descriptors are what users' programs register."""
    sys.modules |= {"confluent": confluent, "confluent.type": confluent.type}  # as the generated code names them
    names = sorted(path.name for path in folder.glob("*.proto"))
    with tempfile.TemporaryDirectory() as work:
        run_protoc(folder, f"--python_out={work}", *names)
        sys.path.insert(0, work)
        return {name: importlib.import_module(name.replace(".proto", "_pb2")) for name in names}


MODULES = generate_modules(HERE / "protobuf")


class Protobuf:
    def __init__(self, name):
        self.name = name
        self.message = message_factory.GetMessageClass(descriptor_pool.Default().FindMessageTypeByName(name))

    def build(self, value):
        return self.message(**value) if isinstance(value, dict) else value

    def write(self, client, value, context, config):
        return ProtobufSerializer(self.message, client, config)(self.build(value), context)

    def read(self, client, data, context):
        prefix = SchemaId("PROTOBUF")
        sr.dual_schema_id_deserializer(data, context, prefix)
        schema = client.get_schema(prefix.id)
        # Python reads only a base64 descriptor. Confluent's server makes one from
        # a schema's text on request, and these registries do not, so protoc stands in.
        if "syntax" in schema.schema_str:
            self.check_text(client, schema, prefix.message_indexes)
            client = None
        return ProtobufDeserializer(self.message, BY_TOPIC, client)(data, context)

    def check_text(self, client, schema, indexes):
        with tempfile.TemporaryDirectory() as folder:
            pending = [("root.proto", schema)]
            for name, file in pending:
                Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
                Path(folder, name).write_text(file.schema_str)
                pending += [(r.name, client.get_version(r.subject, r.version).schema) for r in file.references or []]
            file = compile_proto(folder, "root.proto")
        name, messages = file.package, file.message_type
        for index in indexes:
            # The descriptor that Confluent's server makes has the entries of maps last.
            messages = sorted(messages, key=lambda message: message.options.map_entry)
            name, messages = f"{name}.{messages[index].name}", messages[index].nested_type
        if name != self.name:
            raise ValueError(f"the indexes {indexes} name {name}, not {self.name}")

    def plain(self, value):
        message = self.build(value)
        if self.name == "shop.Order" and message.HasField("total"):
            message.total.amount.ClearField("precision")  # a hint for rounding, and no part of the number
        return message.SerializeToString(deterministic=True)


def proto_decimal(text):
    whole, places = text.split(".")
    unscaled = int(whole + places)
    return {"value": unscaled.to_bytes(unscaled.bit_length() // 8 + 1, "big", signed=True), "scale": len(places)}


def packed(message):
    result = any_pb2.Any()
    result.Pack(message)
    return result


def extended_ticket():
    module = MODULES["ticket.proto"]
    ticket = module.Ticket(id="A")
    ticket.Extensions[module.cents] = 50
    return ticket


@dataclass
class Sample:
    key: object
    value: object
    rows: list  # each a value and its JSON; the keys are BIG, BIG + 1, ...


TOMBSTONE = (None, "null")
AVRO_KEY, PROTO_KEY = Avro("avro/key.avsc"), Protobuf("shop.Key")
PARTS = {"name": "crate", "next": {"name": "lid", "next": {"name": "nail"}}}
AN_ID = UUID("123e4567-e89b-12d3-a456-426614174000")

SAMPLES = {
    "avro": Sample(AVRO_KEY, Avro("avro/order.avsc", {"shop.Money": "avro/shop.Money.avsc"}), [
        ({
            "id": BIG, "total": {"amount": Decimal(DIGITS_38), "currency": "EUR"},
            "rate": Decimal("-1234567890123456789012345678.0123456789"), "state": "PAID", "rush": True,
            "weights": [0.1, math.nan, math.inf, -math.inf], "share": 0.25, "seal": b"\0\xff\n", "mark": b"ok",
            "note": "Möbel \"📦\"\n", "count": ("long", 7), "settled": ("shop.Refund", {"ref": "r1"}),
            "stock": {"z": [1, -2], "a": []},
            "part": {"name": "crate", "next": {"name": "lid", "next": {"name": "nail", "next": None}}},
        }, r'''{
            "id": 9007199254740993, "total": {"amount": 123456789012345678901234567890123456.78, "currency": "EUR"},
            "rate": -1234567890123456789012345678.0123456789, "state": "PAID", "rush": true,
            "weights": [0.1, "NaN", "Infinity", "-Infinity"], "share": 0.25, "seal": "AP8K", "mark": "b2s=",
            "note": "Möbel \"📦\"\n", "count": {"long": 7}, "settled": {"shop.Refund": {"ref": "r1"}},
            "stock": {"z": [1, -2], "a": []},
            "part": {"name": "crate", "next": {"name": "lid", "next": {"name": "nail", "next": null}}}
        }'''),
        TOMBSTONE,
        ({
            "id": -2**63, "total": {"amount": Decimal("-0.50"), "currency": ""}, "rate": Decimal("0E-10"),
            "state": "OPEN", "rush": False, "weights": [], "share": -1.5, "seal": b"", "mark": b"\0\0",
            "note": None, "count": ("int", 7), "settled": ("shop.Payment", {"ref": "p1"}), "stock": {},
            "part": {"name": "", "next": None},
        }, '''{
            "id": -9223372036854775808, "total": {"amount": -0.50, "currency": ""}, "rate": 0.0000000000,
            "state": "OPEN", "rush": false, "weights": [], "share": -1.5, "seal": "", "mark": "AAA=",
            "note": null, "count": {"int": 7}, "settled": {"shop.Payment": {"ref": "p1"}}, "stock": {},
            "part": {"name": "", "next": null}
        }'''),
    ]),
    # fastavro knows neither nanoseconds nor a uuid in a fixed, and passes the underlying value.
    "avro-logical": Sample(AVRO_KEY, Avro("avro/logical.avsc"), [
        ({
            "date": date(2026, 1, 2), "time_ms": time(3, 4, 5, 678000), "time_us": time(3, 4, 5, 678901),
            "at_ms": datetime(2026, 1, 2, 3, 4, 5, 678000, timezone.utc),
            "at_us": datetime(2026, 1, 2, 3, 4, 5, 678901, timezone.utc), "at_ns": 1767323045678901234,
            "local_ms": datetime(2026, 1, 2, 3, 4, 5, 678000), "local_us": datetime(2026, 1, 2, 3, 4, 5, 678901),
            "local_ns": 1767323045678901234, "uuid": AN_ID, "uuid_fixed": AN_ID.bytes,
            "duration": timedelta(days=2, milliseconds=3),
        }, '''{
            "date": "2026-01-02", "time_ms": "03:04:05.678", "time_us": "03:04:05.678901",
            "at_ms": "2026-01-02T03:04:05.678Z",
            "at_us": "2026-01-02T03:04:05.678901Z", "at_ns": "2026-01-02T03:04:05.678901234Z",
            "local_ms": "2026-01-02T03:04:05.678", "local_us": "2026-01-02T03:04:05.678901",
            "local_ns": "2026-01-02T03:04:05.678901234",
            "uuid": "123e4567-e89b-12d3-a456-426614174000", "uuid_fixed": "123e4567-e89b-12d3-a456-426614174000",
            "duration": {"months": 0, "days": 2, "milliseconds": 3}
        }'''),
        ({
            "date": date(1969, 12, 31), "time_ms": time(0), "time_us": time(23, 59, 59, 999999),
            "at_ms": datetime(1969, 12, 31, 23, 59, 59, 999000, timezone.utc),
            "at_us": datetime(1970, 1, 1, tzinfo=timezone.utc), "at_ns": -1,
            "local_ms": datetime(1970, 1, 1), "local_us": datetime(1969, 12, 31, 23, 59, 59, 999999),
            "local_ns": 0, "uuid": UUID(int=0), "uuid_fixed": bytes(16), "duration": timedelta(0),
        }, '''{
            "date": "1969-12-31", "time_ms": "00:00:00.000", "time_us": "23:59:59.999999",
            "at_ms": "1969-12-31T23:59:59.999Z",
            "at_us": "1970-01-01T00:00:00.000000Z", "at_ns": "1969-12-31T23:59:59.999999999Z",
            "local_ms": "1970-01-01T00:00:00.000", "local_us": "1969-12-31T23:59:59.999999",
            "local_ns": "1970-01-01T00:00:00.000000000",
            "uuid": "00000000-0000-0000-0000-000000000000", "uuid_fixed": "00000000-0000-0000-0000-000000000000",
            "duration": {"months": 0, "days": 0, "milliseconds": 0}
        }'''),
    ]),
    "protobuf": Sample(PROTO_KEY, Protobuf("shop.Order"), [
        ({
            "order_id": BIG, "serial": 2**64 - 1, "change": -3,
            "total": {"amount": proto_decimal(DIGITS_38), "currency": "EUR"}, "state": "PAID", "rush": True,
            "weights": [0.1, math.inf, -math.inf], "seal": b"\0\xff\n", "note": "Möbel \"📦\"\n", "payment": "p1",
            "stock": {"nails": BIG}, "part": PARTS, "placed_at": {"seconds": 1767323045, "nanos": 678000000},
        }, r'''{
            "order_id": 9007199254740993, "serial": 18446744073709551615, "change": -3,
            "total": {"amount": 123456789012345678901234567890123456.78, "currency": "EUR"}, "state": "PAID", "rush": true,
            "weights": [0.1, "Infinity", "-Infinity"], "seal": "AP8K", "note": "Möbel \"📦\"\n", "payment": "p1",
            "stock": {"nails": 9007199254740993},
            "part": {"name": "crate", "next": {"name": "lid", "next": {"name": "nail"}}},
            "placed_at": "2026-01-02T03:04:05.678Z"
        }'''),
        TOMBSTONE,
        ({"total": {"amount": proto_decimal("-0.50")}, "note": "", "refund": 0}, '''{
            "order_id": 0, "serial": 0, "change": 0, "total": {"amount": -0.50, "currency": ""}, "state": "OPEN",
            "rush": false, "weights": [], "seal": "", "note": "", "refund": 0, "stock": {}
        }'''),
        ({}, '''{
            "order_id": 0, "serial": 0, "change": 0, "state": "OPEN", "rush": false, "weights": [], "seal": "", "stock": {}
        }'''),
    ]),
    "protobuf-nested": Sample(PROTO_KEY, Protobuf("shop.Part.Serial"), [
        ({"number": BIG}, '{"number": 9007199254740993}'),
    ]),
    "protobuf-after-map": Sample(PROTO_KEY, Protobuf("shop.Event.Paid"), [
        ({"cents": 5}, '{"cents": 5}'),
    ]),
    "protobuf-known": Sample(PROTO_KEY, Protobuf("shop.Event"), [
        ({
            "details": [packed(MODULES["event.proto"].Event.Paid(cents=5)), packed(duration_pb2.Duration(nanos=500000000))],
            "changed": {"paths": ["buyer.full_name"]}, "place": {"latitude": 59.9, "longitude": 10.7}, "day": "FRIDAY",
        }, """{
            "tags": {},
            "details": [
                {"@type": "type.googleapis.com/shop.Event.Paid", "cents": 5},
                {"@type": "type.googleapis.com/google.protobuf.Duration", "value": "0.500s"}
            ],
            "changed": {"paths": ["buyer.full_name"]}, "place": {"latitude": 59.9, "longitude": 10.7}, "day": "FRIDAY"
        }"""),
    ]),
    "protobuf-extension": Sample(PROTO_KEY, Protobuf("shop.Ticket"), [
        (extended_ticket(), '{"id": "A", "[shop.cents]": 50}'),
    ]),
    "json": Sample(JSON("json/key.json"), JSON("json/order.json", {"money.json": "json/money.json"}), [
        ({
            "id": BIG, "total": {"amount": Decimal(DIGITS_38), "currency": "EUR"},
            "placed_at": "2026-01-02T03:04:05.678Z", "note": "Möbel \"📦\"\n", "stock": {"z": 1, "a": -2}, "part": PARTS,
        }, r'''{
            "id": 9007199254740993, "total": {"amount": 123456789012345678901234567890123456.78, "currency": "EUR"},
            "placed_at": "2026-01-02T03:04:05.678Z", "note": "Möbel \"📦\"\n", "stock": {"z": 1, "a": -2},
            "part": {"name": "crate", "next": {"name": "lid", "next": {"name": "nail"}}}
        }'''),
        TOMBSTONE,
        ({"id": -1, "total": {"amount": Decimal("-0.50"), "currency": ""}, "note": None},
         '{"id": -1, "total": {"amount": -0.50, "currency": ""}, "note": null}'),
    ]),
}


def to_base64(data):
    return None if data is None else base64.b64encode(data).decode()


def write(client, sample, request):
    config = dict(BY_TOPIC)
    if request["op"] == "write-headers":
        # srfake gives the GUID when a schema is looked up, but not when it is registered.
        write(sr.SchemaRegistryClient({"url": request["registry"]}), sample, request | {"op": "write"})
        config |= {"schema.id.serializer": sr.header_schema_id_serializer, "auto.register.schemas": False}
    rows = []
    for number, (value, text) in enumerate(sample.rows, BIG):
        headers = []
        key = sample.key.write(client, {"id": number}, SerializationContext(request["topic"], "key", headers), config)
        if value is not None:
            value = sample.value.write(client, value, SerializationContext(request["topic"], "value", headers), config)
        rows.append({
            "key": to_base64(key), "value": to_base64(value), "keyJSON": f'{{"id":{number}}}', "valueJSON": text,
            "headers": [{"key": name, "value": to_base64(data)} for name, data in headers],
        })
    return {"rows": rows}


def read(client, sample, request):
    for number, ((value, _), row) in enumerate(zip(sample.rows, request["rows"], strict=True), BIG):
        for field, codec, want in ("key", sample.key, {"id": number}), ("value", sample.value, value):
            got = row[field]
            if got is not None:
                got = codec.read(client, base64.b64decode(got), SerializationContext(request["topic"], field))
            if (got is None) != (want is None) or got is not None and codec.plain(got) != codec.plain(want):
                raise ValueError(f"the {field} is\n{got}\nand not\n{want}")
    return {}


def compare_built_in(request):
    """Checks that a folder's files declare what Google's and Confluent's generated modules do."""
    folder = Path(request["folder"]).resolve()
    for path in folder.rglob("*.proto"):
        name = path.relative_to(folder).as_posix()
        module = name.replace(".proto", "_pb2").replace("/", ".").replace("confluent", confluent.__name__)
        theirs = descriptor_pb2.FileDescriptorProto.FromString(importlib.import_module(module).DESCRIPTOR.serialized_pb)
        ours = compile_proto(folder, name)
        for file in ours, theirs:
            file.ClearField("options")
        if re.sub(r" *json_name: .*\n", "", str(ours)) != re.sub(r" *json_name: .*\n", "", str(theirs)):
            raise ValueError(f"{name} is\n{ours}\nand not\n{theirs}")
    return {}


def answer(request):
    if request["op"] == "compare-built-in":
        return compare_built_in(request)
    registry = sr.SchemaRegistryClient({"url": request["registry"]})
    return (read if request["op"] == "read" else write)(registry, SAMPLES[request["sample"]], request)


print("{}", flush=True)  # everything has loaded
for line in sys.stdin:
    try:
        reply = answer(json.loads(line))
    except Exception:
        reply = {"error": traceback.format_exc()}
    print(json.dumps(reply), flush=True)
