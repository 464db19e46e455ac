package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;

import java.io.Externalizable;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The {@code readObject} and {@code writeObject} by which one class restores its transient fields. Only they know which
 * of those fields are state and which are secrets, so they are run, on streams that are lists of values. The codec
 * stores such a list as it would any other, and Java's deserialization never sees a byte from Redis.
 */
record CodecHooks(Method reader, @Nullable Method writer) {
    /** Those of the class and its superclasses, in the order in which Java's serialization runs them. */
    static List<CodecHooks> of(Class<?> type) {
        return serializableLineage(type)
                .flatMap(each -> CodecClasses.hook(each, "readObject", ObjectInputStream.class).stream())
                .map(reader -> new CodecHooks(
                        reader,
                        CodecClasses.hook(reader.getDeclaringClass(), "writeObject", ObjectOutputStream.class)
                                .orElse(null)))
                .toList();
    }

    /** The method, if any, by which the class writes itself in some way that the codec does not follow. */
    static Optional<String> unsupported(Class<?> type) {
        return Externalizable.class.isAssignableFrom(type)
                ? Optional.of("writeExternal")
                : serializableLineage(type)
                        .flatMap(each -> CodecClasses.hook(each, "writeReplace").stream())
                        .map(Method::getName)
                        .findAny();
    }

    private static Stream<Class<?>> serializableLineage(Class<?> type) {
        return CodecClasses.isOfJdk(type) || !Serializable.class.isAssignableFrom(type)
                ? Stream.empty()
                : Stream.concat(serializableLineage(type.getSuperclass()), Stream.of(type));
    }

    void write(Object value, CodecTypes types, CodecOutput out) throws IOException, ReflectiveOperationException {
        Writing stream = new Writing();
        if (writer != null) {
            try {
                writer.invoke(value, stream);
            } catch (InvocationTargetException e) {
                throw new CodecRefusal(
                                "has failed. It may write only objects, ints, longs, floats, doubles, booleans and UTF: "
                                        + e.getCause())
                        .within(".writeObject()");
            }
        }
        try {
            types.of(List.class).write(stream.values, out);
        } catch (CodecRefusal e) {
            throw e.within(".writeObject()");
        }
    }

    void read(Object value, CodecTypes types, CodecInput in) throws IOException, ReflectiveOperationException {
        Iterator<?> values = ((List<?>) requireNonNull(types.of(List.class).read(in))).iterator();
        reader.invoke(value, new Reading(values));
        CodecInput.require(!values.hasNext());
    }

    private static final class Writing extends ObjectOutputStream {
        private final List<@Nullable Object> values = new ArrayList<>();

        Writing() throws IOException {}

        /** The codec has written the ordinary fields. */
        @Override
        public void defaultWriteObject() {}

        @Override
        protected void writeObjectOverride(@Nullable Object value) {
            values.add(value);
        }

        @Override
        public void writeBoolean(boolean value) {
            values.add(value);
        }

        @Override
        public void writeInt(int value) {
            values.add(value);
        }

        @Override
        public void writeLong(long value) {
            values.add(value);
        }

        @Override
        public void writeDouble(double value) {
            values.add(value);
        }

        @Override
        public void writeFloat(float value) {
            values.add(value);
        }

        @Override
        public void writeUTF(String value) {
            values.add(value);
        }
    }

    private static final class Reading extends ObjectInputStream {
        private final Iterator<?> values;

        Reading(Iterator<?> values) throws IOException {
            this.values = values;
        }

        @Override
        public void defaultReadObject() {}

        @Override
        protected Object readObjectOverride() {
            return values.next();
        }

        @Override
        public boolean readBoolean() {
            return (boolean) values.next();
        }

        @Override
        public int readInt() {
            return (int) values.next();
        }

        @Override
        public long readLong() {
            return (long) values.next();
        }

        @Override
        public double readDouble() {
            return (double) values.next();
        }

        @Override
        public float readFloat() {
            return (float) values.next();
        }

        @Override
        public String readUTF() {
            return (String) values.next();
        }
    }
}
