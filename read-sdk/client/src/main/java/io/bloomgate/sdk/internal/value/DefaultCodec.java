package io.bloomgate.sdk.internal.value;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Bytes;
import com.google.common.primitives.Ints;
import io.bloomgate.sdk.Codec;
import io.bloomgate.sdk.LazyValues;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/**
 * Brings a value back as it was loaded, or refuses it with the path of the field at fault. A {@code String} is stored
 * as UTF-8, and a {@code byte[]} as it is. Anything else is a header, a checksum, and what {@link DeclaredType} writes.
 */
public final class DefaultCodec<V> implements Codec<V> {
    /** Neither UTF-8 nor JSON begins so. The last byte is the version, and any other version is a miss. */
    private static final int HEADER = 0xFF_42_47_02;

    private static final int BODY_START = 2 * Integer.BYTES;
    private static final int LAST_HEADER_END = 16;

    private final Type type;
    private final DeclaredType root;
    private final String form;

    /** Throws an {@link IllegalArgumentException} if the type shows that its values cannot be kept. */
    public DefaultCodec(Type type, @Nullable LazyValues lazyValues) {
        this.type = type;
        this.root = DeclaredType.of(type, lazyValues);
        this.form = type == String.class || type == byte[].class ? "" : root.checkedForm();
    }

    /** Tells text, bytes and other values apart in Redis. No key's spelling begins with these signs. */
    public String sign() {
        return type == String.class ? "" : type == byte[].class ? "^" : "~";
    }

    @Override
    public String form() {
        return form;
    }

    @Override
    public byte[] encode(V value) {
        if (type == byte[].class) {
            return ((byte[]) value).clone();
        }
        try {
            if (type == String.class) {
                Refusal.unless(
                        JdkSerializers.fitsUtf8((String) value),
                        "holds half of a surrogate pair, which UTF-8 cannot. Cut text between code points, or wrap it in a record");
                return ((String) value).getBytes(UTF_8);
            }
            ByteBuffer body = Traversal.write(root, requireNonNull(value), /* withTrial= */ true);
            return ByteBuffer.allocate(BODY_START + body.remaining())
                    .putInt(HEADER)
                    .putInt(checksum(body))
                    .put(body)
                    .array();
        } catch (Refusal e) {
            throw e.within(root.raw().getSimpleName());
        }
    }

    @Override
    @SuppressWarnings("unchecked") // The type is that of V.
    public V decode(byte[] bytes) {
        if (type == byte[].class) {
            return (V) bytes.clone();
        }
        if (type == String.class) {
            checkArgument(bytes.length == 0 || bytes[0] != (byte) (HEADER >> 24), "It was not stored as text.");
            return (V) new String(bytes, UTF_8);
        }
        ByteBuffer stored = ByteBuffer.wrap(bytes);
        checkArgument(
                bytes.length > BODY_START && stored.getInt() == HEADER && stored.getInt() == checksum(stored),
                "It was stored in another format, or is damaged.");
        return (V) Traversal.read(root, stored);
    }

    /**
     * Where the value begins after its header and checksum, which a few other bytes may precede. Negative with none.
     */
    public static int bodyStartIn(byte[] bytes) {
        int header =
                Bytes.indexOf(Arrays.copyOf(bytes, Math.min(bytes.length, LAST_HEADER_END)), Ints.toByteArray(HEADER));
        return header < 0 ? header : header + BODY_START;
    }

    /**
     * Whether this thread has, since it last asked, encoded a value with both a set and an object that it holds twice.
     * Objects are numbered as they come, so a set's order then changes those numbers too. It is kept by thread, since
     * other codecs wrap this one.
     */
    public static boolean takeWroteVaryingNumbers() {
        return Traversal.takeWroteVaryingNumbers();
    }

    private static int checksum(ByteBuffer body) {
        CRC32C crc = new CRC32C();
        crc.update(body.array(), body.arrayOffset() + body.position(), body.remaining());
        return (int) crc.getValue();
    }
}
