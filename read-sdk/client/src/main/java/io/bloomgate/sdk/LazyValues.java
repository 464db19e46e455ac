package io.bloomgate.sdk;

import org.jspecify.annotations.Nullable;

/**
 * Lets the {@linkplain Codec#defaultFor(ValueType, LazyValues) default codec} keep an ORM's association that has not
 * been loaded, without loading it. It must be thread-safe.
 */
public interface LazyValues {
    /**
     * Is asked about each object in a value. Null for an ordinary one, and otherwise the data that names what it stands
     * for. It throws for an object that cannot be kept, and the codec then refuses the value.
     */
    @Nullable
    Object describe(Object value);

    /** An instance of the declared type that loads what the description names when it is first used. */
    Object restore(Class<?> declared, Object description);
}
