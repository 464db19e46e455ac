package io.bloomgate.spring;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.reflect.TypeToken;
import io.bloomgate.sdk.Codec;
import io.bloomgate.spring.PlainEntry.Source;
import java.lang.reflect.Type;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns each {@link PlainEntry} of one cache into bytes. Whoever reads an entry may declare another type than its
 * writer did, as {@code Cache.get} declares none. So an entry has a hash of its writer's type before the value. The
 * hash is only compared with the types that this process uses in the cache, so Redis can name no class.
 */
final class PlainCodecs {
    private static final int HEADER_BYTES = 2 + Long.BYTES;

    private final Function<Type, Codec<Object>> valueCodecs;
    private final Supplier<Collection<Type>> declaredTypes;
    private final Runnable onUnknownType;
    private final Map<Type, OfType> byType = new ConcurrentHashMap<>();
    private final Map<Long, Type> byHash = new ConcurrentHashMap<>();

    /**
     * @param declaredTypes of the cache's methods, as far as their beans have been made
     * @param onUnknownType is told when a reader that declares no type meets one that this process does not know
     */
    PlainCodecs(
            Function<Type, Codec<Object>> valueCodecs,
            Supplier<Collection<Type>> declaredTypes,
            Runnable onUnknownType) {
        this.onUnknownType = onUnknownType;
        this.valueCodecs = valueCodecs;
        this.declaredTypes = declaredTypes;
        Stream.of(Object.class, String.class, byte[].class).forEach(this::expect);
    }

    /** From now on, entries that were written as this type can be read. */
    long expect(Type type) {
        long hash = Hashing.farmHashFingerprint64()
                .hashString(type.getTypeName(), UTF_8)
                .asLong();
        byHash.putIfAbsent(hash, type);
        return hash;
    }

    /** Its values are entries. One whose value is not of that type does not decode. */
    Codec<Object> of(Type type) {
        return byType.computeIfAbsent(type, OfType::new);
    }

    /** The codec of the first type that keeps the value: a method's, the value's own class, or {@code Object}. */
    Codec<Object> fitting(@Nullable Object value) {
        // Text has a faster form of its own. The JDK's other types and all containers go as Object.
        Stream<Type> own = Stream.ofNullable(value)
                .filter(one -> !(one instanceof Collection || one instanceof Map))
                .filter(one ->
                        one instanceof String || !one.getClass().getName().startsWith("java."))
                .map(Object::getClass);
        return Stream.concat(declaredTypes.get().stream(), own)
                .filter(type -> TypeToken.of(type).getRawType().isInstance(value) && keeps(type, value))
                .findFirst()
                .map(this::of)
                .orElseGet(() -> of(Object.class));
    }

    private boolean keeps(Type type, @Nullable Object value) {
        try {
            of(type).encode(new PlainEntry(value, Source.PUT));
            return true;
        } catch (Exception refused) {
            return false;
        }
    }

    @SuppressWarnings("EnumOrdinal") // The enum says that its order is stored.
    private final class OfType implements Codec<Object> {
        private final TypeToken<?> type;
        private final Class<?> raw;
        private final long hash;
        private final Codec<Object> values;

        OfType(Type declared) {
            this.type = TypeToken.of(declared);
            this.raw = type.getRawType();
            this.values = valueCodecs.apply(declared);
            this.hash = expect(declared);
        }

        @Override
        public byte[] encode(Object held) throws Exception {
            PlainEntry entry = (PlainEntry) held;
            byte[] value = entry.value() == null ? new byte[0] : values.encode(entry.value());
            return ByteBuffer.allocate(HEADER_BYTES + value.length)
                    .put((byte) entry.source().ordinal())
                    .put((byte) (entry.value() == null ? 0 : 1))
                    .putLong(hash)
                    .put(value)
                    .array();
        }

        @Override
        public String form() {
            return hash + values.form();
        }

        @Override
        public PlainEntry decode(byte[] bytes) throws Exception {
            ByteBuffer header = ByteBuffer.wrap(bytes);
            Source source = Source.values()[header.get()];
            boolean isNull = header.get() == 0;
            long writersHash = header.getLong();
            Type written = typeOf(writersHash);
            checkArgument(writersHash == hash || mayRead(written, source), "It was stored as another type.");
            if (isNull) {
                return new PlainEntry(null, source);
            }
            if (written == null && raw == Object.class) {
                onUnknownType.run();
            }
            Codec<Object> writer = written == null || writersHash == hash
                    ? values
                    : byType.computeIfAbsent(written, OfType::new).values;
            return new PlainEntry(
                    raw.cast(writer.decode(Arrays.copyOfRange(bytes, HEADER_BYTES, bytes.length))), source);
        }

        private boolean mayRead(@Nullable Type written, Source source) {
            if (written != null) {
                return type.isSupertypeOf(written) || type.isSubtypeOf(written);
            }
            // A put of an unknown type may be another service's copy of this one, though any bytes would pass for a
            // byte[]. What that service has loaded is not taken, since its null or empty list would pass for any
            // type's.
            return raw == Object.class || (source == Source.PUT && raw != byte[].class);
        }

        private @Nullable Type typeOf(long writersHash) {
            if (!byHash.containsKey(writersHash)) {
                declaredTypes.get().forEach(PlainCodecs.this::expect);
            }
            return byHash.get(writersHash);
        }
    }
}
