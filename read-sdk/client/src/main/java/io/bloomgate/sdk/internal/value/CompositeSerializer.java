package io.bloomgate.sdk.internal.value;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.Kryo;
import com.esotericsoftware.kryo.kryo5.Serializer;
import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.util.Map;

/** A serializer of values that hold others. It is thread-safe, since all that changes is in the {@link Traversal}. */
abstract class CompositeSerializer extends Serializer<Object> {
    abstract void writeParts(Traversal kryo, Output out, Object value) throws Exception;

    abstract Object readParts(Traversal kryo, Input in) throws Exception;

    /** The declared types that must be storable for any value to be, each under its step in a path. */
    Map<String, DeclaredType> parts() {
        return Map.of();
    }

    /** Whether two mentions of one object come back as one object, as a cycle needs. */
    boolean keepsIdentity() {
        return false;
    }

    @Override
    public final void write(Kryo kryo, Output out, Object value) {
        try {
            writeParts((Traversal) kryo, out, value);
        } catch (Exception e) {
            throw ((Traversal) kryo).explain(e);
        }
    }

    @Override
    public final Object read(Kryo kryo, Input in, Class<?> type) {
        try {
            return requireNonNull(readParts((Traversal) kryo, in));
        } catch (Exception e) {
            throw Refusal.of(e);
        }
    }
}
