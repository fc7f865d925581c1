import io.xlate.edi.stream.*;
import java.io.*;
import java.nio.file.*;
import java.util.*;

/**
 * Takes pairs of a file and its charset. StAEDI reads each file, and any complaint ends the program.
 * FILE.values gets a line for each value that it found, and FILE.retold is what its own writer makes of them.
 */
public class Retell {
    public static void main(String[] args) throws Exception {
        java.util.logging.Logger.getLogger("").setLevel(java.util.logging.Level.SEVERE);
        for (int i = 0; i < args.length; i += 2) {
            try {
                retell(args[i], args[i + 1]);
            } catch (Exception problem) {
                throw new Exception(args[i] + ": " + Files.readString(Path.of(args[i]), java.nio.charset.Charset.forName(args[i + 1])), problem);
            }
        }
    }

    static void retell(String path, String charset) throws Exception {
        try (InputStream in = new BufferedInputStream(new FileInputStream(path));
             OutputStream out = new BufferedOutputStream(new FileOutputStream(path + ".retold"));
             Writer values = Files.newBufferedWriter(Path.of(path + ".values"))) {
            EDIStreamReader reader = EDIInputFactory.newFactory().createEDIStreamReader(in, charset);
            EDIStreamWriter writer = null;
            Segment segment = null;
            while (reader.hasNext()) {
                EDIStreamEvent event = reader.next();
                Location at = reader.getLocation();
                if (event.isError()) {
                    throw new Exception(reader.getErrorType() + " at " + at);
                }
                switch (event) {
                    case START_INTERCHANGE -> {
                        EDIOutputFactory factory = EDIOutputFactory.newFactory();
                        reader.getDelimiters().forEach(factory::setProperty);
                        factory.setProperty(EDIOutputFactory.PRETTY_PRINT, true);
                        writer = factory.createEDIStreamWriter(out, charset);
                        writer.startInterchange();
                    }
                    case START_SEGMENT -> segment = new Segment(reader.getText());
                    case ELEMENT_DATA -> {
                        int element = at.getElementPosition();
                        int repeat = Math.max(at.getElementOccurrence(), 1);
                        int component = Math.max(at.getComponentPosition(), 1);
                        String text = reader.getText();
                        if (!text.isEmpty()) {
                            segment.put(element, repeat, component, text);
                            values.write(String.join("\t", segment.tag, "" + element, "" + repeat, "" + component, text) + "\n");
                        }
                    }
                    case END_SEGMENT -> segment.write(writer);
                    case END_INTERCHANGE -> {
                        writer.endInterchange();
                        writer.flush();
                    }
                    default -> { }
                }
            }
        }
    }

    static class Segment {
        final String tag;
        /** By element, repeat and component. */
        final List<List<List<String>>> elements = new ArrayList<>();

        Segment(String tag) {
            this.tag = tag;
        }

        static <T> List<T> reach(List<List<T>> lists, int position) {
            while (lists.size() < position) {
                lists.add(new ArrayList<>());
            }
            return lists.get(position - 1);
        }

        void put(int element, int repeat, int component, String text) {
            List<String> components = reach(reach(elements, element), repeat);
            components.addAll(Collections.nCopies(component - 1 - components.size(), ""));
            components.add(text);
        }

        void write(EDIStreamWriter writer) throws EDIStreamException {
            if (tag.equals("UNA")) {
                return; // the writer adds its own
            }
            writer.writeStartSegment(tag);
            for (List<List<String>> repeats : elements) {
                writer.writeStartElement();
                for (int i = 0; i < repeats.size(); i++) {
                    if (i > 0) {
                        writer.writeRepeatElement();
                    }
                    List<String> components = repeats.get(i);
                    if (components.size() == 1) {
                        writer.writeElementData(components.get(0));
                        continue;
                    }
                    for (String text : components) {
                        writer.writeComponent(text);
                    }
                }
                writer.endElement();
            }
            writer.writeEndSegment();
        }
    }
}
