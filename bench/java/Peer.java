import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Callback;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/**
 * The benchmark's peer on the Java client:
 * BROKER get TOPIC lines|frames COUNT, or BROKER put TOPIC lines|frames FILE CODEC.
 */
public class Peer {
    public static void main(String[] args) throws IOException {
        boolean frames = args[3].equals("frames");
        if (args[1].equals("get")) {
            get(args[0], args[2], frames, Long.parseLong(args[4]));
        } else {
            put(args[0], args[2], frames, Path.of(args[4]), args[5]);
        }
        System.exit(0);
    }

    static void get(String broker, String topic, boolean frames, long left) throws IOException {
        Map<String, Object> settings = Map.of("bootstrap.servers", broker, "isolation.level", "read_committed",
            "auto.offset.reset", "earliest", "fetch.max.bytes", 16 << 20, "max.partition.fetch.bytes", 16 << 20,
            "max.poll.records", 10_000, "receive.buffer.bytes", -1);
        var consumer = new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
        consumer.assign(consumer.partitionsFor(topic).stream().map(p -> new TopicPartition(topic, p.partition())).toList());
        var out = new FileOutputStream(FileDescriptor.out).getChannel();
        var buffer = ByteBuffer.allocateDirect(256 << 10);
        byte[] name = topic.getBytes(StandardCharsets.UTF_8);
        while (left > 0) {
            for (var record : consumer.poll(Duration.ofSeconds(1))) {
                if (buffer.remaining() < record.value().length + 512) {
                    drain(buffer, out);
                }
                if (frames) { // the benchmark's messages have no keys or headers
                    buffer.putInt(36 + name.length).putInt(3).putInt(0).putInt(name.length).put(name).putInt(record.partition())
                        .putLong(record.offset()).putLong(record.timestamp()).putInt(0).putInt(record.value().length).put(record.value());
                } else {
                    buffer.put(record.value()).put((byte) '\n');
                }
                left--;
            }
        }
        drain(buffer, out);
    }

    static void drain(ByteBuffer buffer, FileChannel out) throws IOException {
        for (buffer.flip(); buffer.hasRemaining(); ) {
            out.write(buffer);
        }
        buffer.clear();
    }

    static void put(String broker, String topic, boolean frames, Path path, String codec) throws IOException {
        Map<String, Object> settings = Map.of("bootstrap.servers", broker, "acks", "all", "enable.idempotence", true,
            "batch.size", 1_000_000, "linger.ms", 20, "compression.type", codec, "send.buffer.bytes", -1);
        var producer = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer());
        Callback stopOnError = (stored, error) -> {
            if (error != null) {
                error.printStackTrace();
                System.exit(1);
            }
        };
        var file = FileChannel.open(path);
        var in = ByteBuffer.allocate(1 << 20).flip();
        for (boolean more = true; more || in.hasRemaining(); ) {
            if (more && in.remaining() < 64 << 10) { // enough for any of the benchmark's messages
                more = file.read(in.compact()) > 0;
                in.flip();
                continue;
            }
            producer.send(new ProducerRecord<>(topic, frames ? nextPayload(in) : nextLine(in)), stopOnError);
        }
        producer.flush();
    }

    static byte[] nextPayload(ByteBuffer in) {
        int total = in.getInt();
        byte[] value = new byte[in.position(in.position() + total).getInt()];
        in.get(value);
        return value;
    }

    static byte[] nextLine(ByteBuffer in) {
        byte[] bytes = in.array();
        int end = in.position();
        while (bytes[end] != '\n') {
            end++;
        }
        byte[] value = new byte[end - in.position()];
        in.get(value).get();
        return value;
    }
}
