import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.HexFormat;
import java.util.Locale;

/**
 * Answers each line of standard input with one line. Words are separated by tabs.
 *
 * <pre>
 * format PATTERN ZONE INSTANT   the text
 * parse  PATTERN ZONE TEXT      the instant in milliseconds, and its offset in seconds
 * add    DAYS    ZONE INSTANT   the same, for so many days later
 * decode CHARSET                the characters of the bytes 0 to 255, as UTF-8 in hexadecimal
 * </pre>
 */
public class TextJudge {
    public static void main(String[] args) {
        var out = new PrintStream(System.out, false, StandardCharsets.UTF_8);
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8))
                .lines().forEach(line -> out.println(answer(line.split("\t"))));
        out.flush();
    }

    static String answer(String[] words) {
        if (words[0].equals("decode")) {
            byte[] all = new byte[256];
            for (int i = 0; i < all.length; i++) {
                all[i] = (byte) i;
            }
            String text = new String(all, java.nio.charset.Charset.forName(words[1]));
            return HexFormat.of().formatHex(text.getBytes(StandardCharsets.UTF_8));
        }
        ZoneId zone = ZoneId.of(words[2]);
        if (words[0].equals("add")) {
            return show(Instant.parse(words[3]).atZone(zone).plusDays(Long.parseLong(words[1])));
        }
        var pattern = DateTimeFormatter.ofPattern(words[1], Locale.US);
        if (words[0].equals("format")) {
            return pattern.format(Instant.parse(words[3]).atZone(zone));
        }
        boolean hasOffset = words[1].matches(".*[XxZ].*");
        return show(ZonedDateTime.parse(words[3], hasOffset ? pattern : pattern.withZone(zone)));
    }

    static String show(ZonedDateTime t) {
        return t.toInstant().toEpochMilli() + " " + t.getOffset().getTotalSeconds();
    }
}
