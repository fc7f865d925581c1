import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.*;
import org.apache.kafka.clients.consumer.*;
import org.apache.kafka.clients.producer.*;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.*;

/**
 * Kafka's own client, driven by lines on standard input. A JVM is slow to
 * start, so one run serves many topics. Bytes are in hex, and "null" is null.
 *
 * <pre>
 * write CODEC TOPIC TIMESTAMP KEY VALUE [HEADER VALUE]...
 * read TOPIC                     prints its committed records
 * join GROUP TOPIC ASSIGNOR      prints and commits records until the input ends.
 *                                The ASSIGNOR "consumer" stands for that group.protocol
 * </pre>
 *
 * A record is printed as TOPIC PARTITION OFFSET TIMESTAMP KEY VALUE [HEADER VALUE]...
 */
public class Judge {
    static final Duration POLL = Duration.ofMillis(100);
    static final Map<String, Producer<byte[], byte[]>> producers = new HashMap<>();
    static String brokers;

    public static void main(String[] args) throws Exception {
        brokers = args[0];
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ", -1);
            switch (words[0]) {
                case "write" -> write(words);
                case "read" -> read(words[1]);
                case "join" -> join(words[1], words[2], words[3], input);
                default -> throw new IllegalArgumentException(line);
            }
        }
        producers.values().forEach(Producer::close);
    }

    static void write(String[] words) {
        var producer = producers.computeIfAbsent(words[1], codec -> new KafkaProducer<>(
            Map.<String, Object>of("bootstrap.servers", brokers, "compression.type", codec, "linger.ms", 100),
            new ByteArraySerializer(), new ByteArraySerializer()));
        var record = new ProducerRecord<>(words[2], null, Long.valueOf(words[3]), bytes(words[4]), bytes(words[5]));
        for (int i = 6; i < words.length; i += 2) {
            record.headers().add(words[i], bytes(words[i + 1]));
        }
        producer.send(record, (stored, error) -> {
            if (error != null) {
                error.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        });
    }

    static void read(String topic) {
        try (var consumer = consumer(Map.of())) {
            var partitions = consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList();
            consumer.assign(partitions);
            var ends = consumer.endOffsets(partitions);
            while (partitions.stream().anyMatch(p -> consumer.position(p) < ends.get(p))) {
                consumer.poll(POLL).forEach(Judge::print);
            }
        }
    }

    static void join(String group, String topic, String assignor, BufferedReader input) {
        var untilEnd = new Thread(() -> input.lines().forEach(line -> {}));
        untilEnd.start();
        var settings = new HashMap<String, Object>(Map.of("group.id", group, "auto.commit.interval.ms", 100));
        settings.putAll(assignor.equals("consumer") ? Map.of("group.protocol", "consumer") : Map.of(
            "heartbeat.interval.ms", 200, "partition.assignment.strategy", "org.apache.kafka.clients.consumer." + assignor));
        // Automatic commits cover what was printed: they happen in the next poll, and before a rebalance.
        try (var consumer = consumer(settings)) {
            // A cooperative member reads on after that commit, so it must commit again when it gives partitions up.
            consumer.subscribe(List.of(topic), new ConsumerRebalanceListener() {
                public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}

                public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                    if (assignor.startsWith("Cooperative")) {
                        consumer.commitSync();
                    }
                }
            });
            while (untilEnd.isAlive()) {
                consumer.poll(POLL).forEach(Judge::print);
            }
        }
    }

    static Consumer<byte[], byte[]> consumer(Map<String, Object> extra) {
        var settings = new HashMap<String, Object>(extra);
        settings.putAll(Map.of("bootstrap.servers", brokers, "auto.offset.reset", "earliest",
            "isolation.level", "read_committed", "fetch.max.wait.ms", 50));
        return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    static void print(ConsumerRecord<byte[], byte[]> r) {
        var line = new StringJoiner(" ");
        line.add(r.topic()).add(r.partition() + " " + r.offset() + " " + r.timestamp()).add(hex(r.key())).add(hex(r.value()));
        for (Header header : r.headers()) {
            line.add(header.key()).add(hex(header.value()));
        }
        System.out.println(line);
    }

    static byte[] bytes(String hex) {
        return hex.equals("null") ? null : HexFormat.of().parseHex(hex);
    }

    static String hex(byte[] bytes) {
        return bytes == null ? "null" : HexFormat.of().formatHex(bytes);
    }
}
