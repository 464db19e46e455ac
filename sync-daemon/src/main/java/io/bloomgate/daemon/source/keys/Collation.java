package io.bloomgate.daemon.source.keys;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ImmutableMap;
import io.bloomgate.format.Weights;
import java.nio.charset.Charset;
import java.util.Map;

/**
 * A text column's character set and collation, as {@link CollationProbe} has learned them from the server.
 *
 * @param padded true if comparisons ignore trailing spaces
 * @param characters for a character set that is not Unicode, the code point of each {@link #code}. Java's own decoders
 *     disagree with the server on some characters.
 */
public record Collation(String name, String charset, Weights weights, boolean padded, Map<Long, Integer> characters) {
    private static final int LONGEST_CODE = 4;
    private static final ImmutableMap<String, String> WIDE_UNICODE =
            ImmutableMap.of("ucs2", "UTF-16BE", "utf16", "UTF-16BE", "utf16le", "UTF-16LE", "utf32", "UTF-32BE");

    static boolean isUnicode(String charset) {
        return charset.startsWith("utf8") || WIDE_UNICODE.containsKey(charset);
    }

    /** Packs one character's bytes into a number. A leading 1 keeps sequences of different lengths apart. */
    static long code(byte[] bytes, int from, int length) {
        long code = 1;
        for (int at = from; at < from + length; at++) {
            code = code << Byte.SIZE | Byte.toUnsignedInt(bytes[at]);
        }
        return code;
    }

    /**
     * Converts stored text. Bytes that stand for no character become {@code ?}, since no reader's key can match them.
     */
    byte[] toUtf8(byte[] stored) {
        if (isUnicode(charset)) {
            String wide = WIDE_UNICODE.get(charset);
            return wide == null ? stored : new String(stored, Charset.forName(wide)).getBytes(UTF_8);
        }
        StringBuilder text = new StringBuilder();
        int at = 0;
        while (at < stored.length) {
            int length = Math.min(LONGEST_CODE, stored.length - at);
            while (length > 1 && !characters.containsKey(code(stored, at, length))) {
                length--;
            }
            text.appendCodePoint(characters.getOrDefault(code(stored, at, length), (int) '?'));
            at += length;
        }
        return text.toString().getBytes(UTF_8);
    }
}
