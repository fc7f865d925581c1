import io.apicurio.registry.serde.avro.AvroKafkaDeserializer;
import io.apicurio.registry.serde.avro.AvroKafkaSerializer;
import java.io.File;
import java.math.BigDecimal;
import java.time.*;
import java.util.*;
import org.apache.avro.Conversions;
import org.apache.avro.LogicalTypes;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;
import org.apache.avro.generic.*;
import org.apache.avro.util.TimePeriod;
import org.apache.avro.util.Utf8;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.*;

/**
 * Takes a broker, the URL of Apicurio's own API, and two topics. It fails unless the first topic
 * holds the invoices below, and then writes them to the second.
 */
public class AvroJudge {
    static Schema schema;

    static GenericRecord invoice(String total, String rate, TimePeriod term, String sent, Object amount) {
        // Avro 1.12.0 has a conversion for durations, but its parser does not apply it by itself.
        Schema termSchema = schema.getField("term").schema();
        return new GenericRecordBuilder(schema)
            .set("id", UUID.fromString("123e4567-e89b-12d3-a456-426614174000"))
            .set("total", new BigDecimal(total))
            .set("rate", new BigDecimal(rate))
            .set("term", new Conversions.DurationConversion().toFixed(term, termSchema, LogicalTypes.duration()))
            .set("sent", Instant.parse(sent))
            .set("due", LocalDate.of(1969, 12, 31))
            .set("cutoff", LocalTime.parse("23:59:59.999999"))
            .set("amount", amount)
            .set("state", new GenericData.EnumSymbol(schema.getField("state").schema(), "PAID"))
            .set("notes", Map.of(new Utf8("de"), List.of(new Utf8("M\u00f6bel"))))
            .build();
    }

    public static void main(String[] args) throws Exception {
        GenericData model = GenericData.get();
        model.addLogicalTypeConversion(new Conversions.UUIDConversion());
        model.addLogicalTypeConversion(new Conversions.DecimalConversion());
        model.addLogicalTypeConversion(new Conversions.BigDecimalConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimestampNanosConversion());
        model.addLogicalTypeConversion(new TimeConversions.DateConversion());
        model.addLogicalTypeConversion(new TimeConversions.TimeMicrosConversion());
        schema = new Schema.Parser().parse(new File("testdata/java/invoice.avsc"));
        List<GenericRecord> invoices = List.of(
            invoice("59.90", "-12345678901234567890.1230", TimePeriod.of(1, 2, 3), "2026-01-02T03:04:05.678901234Z", 9007199254740993L),
            invoice("-0.01", "0", TimePeriod.of(0, 0, 4294967295L), "1970-01-01T00:00:00Z", 0.1234567890123),
            invoice("0.00", "0.128", TimePeriod.of(0, 0, 0), "1970-01-01T00:00:01Z", 0.5f));

        // The last three settings give Confluent's form: an id of four bytes, in front of the value.
        Map<String, Object> settings = Map.of(
            "bootstrap.servers", args[0],
            "key.serializer", StringSerializer.class, "value.serializer", AvroKafkaSerializer.class,
            "key.deserializer", StringDeserializer.class, "value.deserializer", AvroKafkaDeserializer.class,
            "apicurio.registry.url", args[1],
            "apicurio.registry.auto-register", "true",
            "apicurio.registry.as-confluent", "true",
            "apicurio.registry.headers.enabled", "false",
            "apicurio.registry.use-id", "contentId");

        try (var consumer = new KafkaConsumer<String, GenericRecord>(settings)) {
            var partitions = List.of(new TopicPartition(args[2], 0));
            consumer.assign(partitions);
            consumer.seekToBeginning(partitions);
            List<String> read = new ArrayList<>();
            while (read.size() < invoices.size()) {
                consumer.poll(Duration.ofSeconds(1)).forEach(message -> read.add(describe(message.value())));
            }
            List<String> wanted = invoices.stream().map(AvroJudge::describe).toList();
            if (!read.equals(wanted)) {
                throw new AssertionError("read\n" + read + "\nin place of\n" + wanted);
            }
        }
        try (var producer = new KafkaProducer<String, GenericRecord>(settings)) {
            for (GenericRecord invoice : invoices) {
                producer.send(new ProducerRecord<>(args[3], invoice)).get();
            }
        }
        System.exit(0); // Apicurio's client leaves threads behind.
    }

    /** Shows a decimal's scale, and which branch of the union holds the amount. */
    static String describe(GenericRecord invoice) {
        return invoice + " " + invoice.get("amount").getClass().getSimpleName();
    }
}
