package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.lang.reflect.Type;
import org.jspecify.annotations.Nullable;

/**
 * Brings a value back as it was loaded, or refuses it with the path of the field at fault.
 *
 * <p>A {@code String} is stored as UTF-8 and a {@code byte[]} as it is. Anything else is {@link #HEADER}, then a tree
 * of tagged values. JSON would not do: it has no place for a number's class, a map's typed keys or a comparator, and a
 * mapper follows annotations that were written for a web API.
 *
 * <p>A {@link CodecType} stands for one declared type. It writes a tag for the value's class, and leaves the rest to
 * that class's {@link CodecForm}. The JDK's values ({@link CodecScalars}) and containers ({@link CodecContainer}) have
 * fixed tags. Any other class is tagged with a hash of its fields, so a class that has changed finds no form, and the
 * value is loaded again. No class's name is stored, so none can be loaded from Redis.
 */
public final class DefaultCodec<V> implements Codec<V> {
    /** Neither UTF-8 nor JSON begins so, and no reader of those mistakes these bytes. The last is the version. */
    private static final int HEADER = 0xFF_42_47_01;

    private final Type type;
    private final CodecType root;

    /** Throws a {@link CodecRefusal} if the type shows that its values cannot be kept. */
    DefaultCodec(Type type) {
        this(type, null);
    }

    DefaultCodec(Type type, @Nullable LazyValues lazyValues) {
        this.type = type;
        this.root = new CodecTypes(lazyValues).checked(type);
    }

    /** Tells text, bytes and tagged values apart. No key's spelling begins with these signs. */
    String form() {
        return type == String.class ? "" : type == byte[].class ? "^" : "~";
    }

    @Override
    public byte[] encode(V value) {
        if (type == byte[].class) {
            return ((byte[]) value).clone();
        }
        try {
            return type == String.class ? utf8((String) value) : tagged(value);
        } catch (CodecRefusal e) {
            throw e.within(root.simpleName());
        }
    }

    private static byte[] utf8(String text) {
        if (CodecOutput.hasLoneSurrogate(text)) {
            throw new CodecRefusal("holds half of a surrogate pair, which UTF-8 cannot. Cut text between code points,"
                    + " or wrap it in a record");
        }
        return text.getBytes(UTF_8);
    }

    private byte[] tagged(V value) {
        CodecOutput out = new CodecOutput();
        out.putInt(HEADER);
        root.write(value, out);
        byte[] bytes = out.toBytes();
        // Constructors and hash codes are the application's code, so only a trial shows what they make of the bytes.
        read(CodecInput.trial(bytes, out.objectsByNumber()));
        return bytes;
    }

    @Override
    @SuppressWarnings("unchecked") // The type is that of V.
    public V decode(byte[] bytes) {
        if (type == byte[].class) {
            return (V) bytes.clone();
        }
        if (type == String.class) {
            CodecInput.require(bytes.length == 0 || bytes[0] != (byte) (HEADER >> 24));
            return (V) new String(bytes, UTF_8);
        }
        return (V) read(CodecInput.of(bytes));
    }

    private Object read(CodecInput in) {
        CodecInput.require(in.getInt() == HEADER);
        Object value = root.read(in);
        in.finish();
        return requireNonNull(value);
    }
}
