package io.bloomgate.daemon.source.binlog;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.mysql.cj.CharsetMapping;
import java.io.IOException;
import java.nio.charset.Charset;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A statement in the binlog.
 *
 * <p>The text is usually in the session's character set, but the server writes some statements itself, in UTF-8. The
 * event does not say which, so it is decoded both ways.
 *
 * @param texts the text decoded as UTF-8, and then in the session's character set if that gives another
 * @param isWhole false if the statement is longer than {@link #MAX_BYTES}, and the texts are only its start
 * @param isUtf8 false if the session has another character set, so that a name beyond ASCII may be garbled
 * @param writtenSchemas every schema that the statement wrote to, also through triggers; null if the server does not
 *     say, which MariaDB never does
 */
public record Query(
        List<String> texts,
        String defaultSchema,
        boolean isWhole,
        boolean isUtf8,
        @Nullable Set<String> writtenSchemas) implements Event {
    public static final int MAX_BYTES = 512 << 10;

    private static final int THREAD_AND_TIME_BYTES = 8;
    private static final int MAX_LISTED_SCHEMAS = 16;

    /** The range of MariaDB's newest collations for utf8mb3 and utf8mb4, which MySQL's driver does not know. */
    private static final int FIRST_UCA_1400 = 2048;

    private static final int LAST_UCA_1400 = 2559;

    /** MariaDB numbers each NO PAD collation this much higher than the ordinary one of its character set. */
    private static final int NO_PAD_OFFSET = 1024;

    /** Returns the text decoded as UTF-8. */
    public String sql() {
        return texts.get(0);
    }

    /** @param moreHeaderBytes how much longer the fixed header of this type of event is than a plain statement's */
    static Query read(EventInput body, int moreHeaderBytes, boolean isCompressed) throws IOException {
        body.discard(THREAD_AND_TIME_BYTES);
        int schemaBytes = body.nextByte();
        body.discard(Short.BYTES);
        long variableBytes = body.number(2);
        body.discard(moreHeaderBytes);
        Variables variables = new Variables();
        variables.read(EventInput.of(body.bytes(variableBytes)));
        String schema = body.text(schemaBytes);
        body.discard(1);

        try (Unpacked text = new Unpacked(body, isCompressed)) {
            long length = text.input().remaining();
            return new Query(
                    decode(text.input().bytes(Math.min(length, MAX_BYTES)), variables.charset),
                    schema,
                    length <= MAX_BYTES,
                    UTF_8.equals(variables.charset),
                    variables.schemas);
        }
    }

    /**
     * The character set changes where tokens end. In GBK or Shift JIS, a character's second byte may look like a
     * backslash or a backtick. In Latin-1 and its relatives, the server takes a no-break space for white space.
     */
    private static List<String> decode(byte[] text, @Nullable Charset charset) {
        String asUtf8 = new String(text, UTF_8);
        return charset == null || charset.equals(UTF_8)
                ? List.of(asUtf8)
                : Stream.of(asUtf8, new String(text, charset).replace('\u00a0', ' '))
                        .distinct()
                        .toList();
    }

    /** The session's status variables. A field does not give its length, so reading stops at the first unknown one. */
    private static final class Variables {
        /** Null if the event names no character set, or one that Java lacks. */
        @Nullable
        Charset charset;

        @Nullable
        Set<String> schemas;

        void read(EventInput fields) throws IOException {
            while (fields.remaining() > 0) {
                switch (fields.nextByte()) {
                    case 0, 3 -> fields.discard(4); // flags; auto-increment
                    case 1, 9 -> fields.discard(8); // SQL mode; tables of an update
                    case 5, 6 -> fields.discard(fields.nextByte()); // time zone; catalogue
                    case 7, 8 -> fields.discard(2); // locale; the schema's character set
                    case 4 -> {
                        charset = charsetOf((int) fields.number(2));
                        fields.discard(4);
                    }
                    case 11 -> {
                        fields.discard(fields.nextByte()); // user
                        fields.discard(fields.nextByte()); // host
                    }
                    case 12 -> {
                        readSchemas(fields);
                        return;
                    }
                    default -> {
                        return;
                    }
                }
            }
        }

        private void readSchemas(EventInput fields) throws IOException {
            int count = fields.nextByte();
            if (count > 0 && count <= MAX_LISTED_SCHEMAS) {
                schemas = Splitter.on('\0')
                        .splitToStream(fields.text(fields.remaining()))
                        .limit(count)
                        .collect(Collectors.toSet());
            }
        }

        private static @Nullable Charset charsetOf(int collation) {
            if (collation >= FIRST_UCA_1400) {
                return collation <= LAST_UCA_1400 ? UTF_8 : null;
            }
            String name = CharsetMapping.getStaticJavaEncodingForCollationIndex(collation % NO_PAD_OFFSET);
            return name != null && Charset.isSupported(name) ? Charset.forName(name) : null;
        }
    }
}
