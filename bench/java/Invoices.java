import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;

/** The invoice map on Kafka Streams: BROKER GROUP ORDERS INVOICES CUSTOMERS_JSON STATE_DIR. */
public class Invoices {
    static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    public static void main(String[] args) throws IOException {
        var settings = new Properties();
        settings.putAll(Map.of("bootstrap.servers", args[0], "application.id", args[1], "state.dir", args[5],
            "processing.guarantee", "exactly_once_v2", "consumer.max.partition.fetch.bytes", 4 << 20,
            "consumer.receive.buffer.bytes", -1, "producer.batch.size", 1_000_000, "producer.send.buffer.bytes", -1));
        JsonNode names = JSON.readTree(new File(args[4]));
        var builder = new StreamsBuilder();
        builder.stream(args[2], Consumed.with(Serdes.ByteArray(), Serdes.ByteArray()))
            .mapValues(order -> invoice(order, names))
            .to(args[3], Produced.with(Serdes.ByteArray(), Serdes.ByteArray()));
        new KafkaStreams(builder.build(), settings).start();
    }

    static byte[] invoice(byte[] text, JsonNode names) {
        try {
            JsonNode order = JSON.readTree(text);
            BigDecimal total = BigDecimal.ZERO;
            for (JsonNode item : order.get("items")) {
                total = total.add(item.get("price").decimalValue().multiply(item.get("qty").decimalValue()));
            }
            var invoice = JSON.createObjectNode();
            invoice.set("id", order.get("id"));
            invoice.set("customer", names.required(order.get("customer").asText()));
            return JSON.writeValueAsBytes(invoice.put("total", total));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
