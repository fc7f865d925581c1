import java.io.*;
import java.nio.file.*;
import java.util.*;
import scala.Function1;
import za.co.absa.cobrix.cobol.parser.*;
import za.co.absa.cobrix.cobol.parser.ast.*;

/** Takes a copybook and a file of EBCDIC records, and prints each as JSON. Cobrix's parser decodes the fields, without Spark. */
public class Records {
    /** An item of the copybook, with all that is the same for every record worked out. A group has no decoder. */
    record Item(String label, int offset, int size, int times, boolean table, Function1<byte[], Object> decoder, Item[] members) { }

    public static void main(String[] args) throws Exception {
        Copybook copybook = CopybookParser.parseSimple(Files.readString(Path.of(args[0])), false, true, CopybookParser.parseSimple$default$4(), false);
        Item root = plan(copybook.ast().children().head());
        byte[] data = new byte[copybook.getRecordSize()];
        try (InputStream in = new BufferedInputStream(new FileInputStream(args[1]), 1 << 16); JsonLines out = new JsonLines()) {
            while (in.readNBytes(data, 0, data.length) > 0) {
                print(out, root, data, 0);
                out.put('\n');
            }
        }
    }

    static Item plan(Statement statement) {
        Function1<byte[], Object> decoder = null;
        List<Item> members = new ArrayList<>();
        if (statement instanceof Group group) {
            for (Statement child : scala.collection.JavaConverters.seqAsJavaList(group.children())) {
                if (!child.isFiller()) {
                    members.add(plan(child));
                }
            }
        } else {
            decoder = ((Primitive) statement).decode();
        }
        BinaryProperties place = statement.binaryProperties();
        return new Item('"' + statement.name() + "\":", place.offset(), place.dataSize(), statement.arrayMaxSize(), statement.isArray(),
            decoder, members.toArray(Item[]::new));
    }

    /** Prints an item that lies shift bytes after its first place. */
    static void print(JsonLines out, Item item, byte[] data, int shift) throws IOException {
        if (item.decoder != null) {
            int start = item.offset + shift;
            Object value = item.decoder.apply(Arrays.copyOfRange(data, start, start + item.size));
            if (value instanceof String text) {
                out.quote(text);
            } else {
                out.put(String.valueOf(value));
            }
            return;
        }
        char before = '{';
        for (Item member : item.members) {
            out.put(before).put(member.label);
            before = ',';
            if (!member.table) {
                print(out, member, data, shift);
                continue;
            }
            for (int i = 0; i < member.times; i++) {
                print(out.put(i == 0 ? '[' : ','), member, data, shift + i * member.size);
            }
            out.put(']');
        }
        out.put('}');
    }
}
