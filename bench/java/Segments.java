import io.xlate.edi.stream.*;
import java.io.*;

/** Reads an interchange with StAEDI, which checks its envelopes, and prints a JSON array of each segment's values. */
public class Segments {
    public static void main(String[] args) throws Exception {
        EDIInputFactory factory = EDIInputFactory.newFactory();
        factory.setProperty(EDIInputFactory.EDI_VALIDATE_CONTROL_CODE_VALUES, "false");
        try (InputStream in = new UnlockedInput(new FileInputStream(args[0]));
             EDIStreamReader reader = factory.createEDIStreamReader(in, "ISO-8859-1");
             JsonLines out = new JsonLines()) {
            while (reader.hasNext()) {
                EDIStreamEvent event = reader.next();
                if (event.isError()) {
                    throw new Exception(reader.getErrorType() + " at " + reader.getLocation());
                }
                switch (event) {
                    case START_SEGMENT -> out.put('[').quote(reader.getText());
                    case ELEMENT_DATA -> {
                        if (reader.getTextLength() > 0) {
                            out.put(',').quote(reader.getTextCharacters(), reader.getTextStart(), reader.getTextLength());
                        }
                    }
                    case END_SEGMENT -> out.put(']').put('\n');
                    default -> { }
                }
            }
        }
    }

    /** StAEDI reads byte by byte, and BufferedInputStream would take a lock for each. */
    static final class UnlockedInput extends BufferedInputStream {
        UnlockedInput(InputStream in) {
            super(in, 1 << 16);
        }

        @Override
        public int read() throws IOException {
            return pos < count ? buf[pos++] & 0xff : super.read();
        }
    }
}
