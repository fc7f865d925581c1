import java.io.*;

/** Prints JSON in ASCII at the least cost, so that a peer's time is that of its library. */
final class JsonLines implements Closeable {
    private final OutputStream out = new FileOutputStream(FileDescriptor.out);
    private final byte[] buffer = new byte[1 << 16];
    private int size;

    JsonLines put(char c) throws IOException {
        if (size == buffer.length) {
            flush();
        }
        buffer[size++] = (byte) c;
        return this;
    }

    JsonLines put(String text) throws IOException {
        for (int i = 0; i < text.length(); i++) {
            put(text.charAt(i));
        }
        return this;
    }

    JsonLines quote(String text) throws IOException {
        put('"');
        for (int i = 0; i < text.length(); i++) {
            escape(text.charAt(i));
        }
        return put('"');
    }

    JsonLines quote(char[] text, int start, int length) throws IOException {
        put('"');
        for (int i = start; i < start + length; i++) {
            escape(text[i]);
        }
        return put('"');
    }

    private void escape(char c) throws IOException {
        if (c < ' ' || c > '~' || c == '"' || c == '\\') {
            put(String.format("\\u%04x", (int) c));
        } else {
            put(c);
        }
    }

    private void flush() throws IOException {
        out.write(buffer, 0, size);
        size = 0;
    }

    @Override
    public void close() throws IOException {
        flush();
    }
}
