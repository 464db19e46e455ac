package io.bloomgate.sdk.internal.value;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The {@code readObject} and {@code writeObject} by which one class restores its transient fields. Only they know which
 * of those fields are state and which are secrets, so they are run, on streams that are lists of values. Such a list is
 * stored as any other, and Java's deserialization never sees a byte from Redis.
 */
record StreamHooks(Method reader, @Nullable Method writer) {
    /** Those of the class and its superclasses, in the order in which Java's serialization runs them. */
    static List<StreamHooks> of(Class<?> type) {
        return Lists.reverse(Classes.lineage(type)
                        .filter(Serializable.class::isAssignableFrom)
                        .toList())
                .stream()
                .flatMap(each -> Classes.method(each, "readObject", ObjectInputStream.class).stream())
                .distinct()
                .map(reader -> new StreamHooks(
                        reader,
                        Classes.method(reader.getDeclaringClass(), "writeObject", ObjectOutputStream.class)
                                .orElse(null)))
                .toList();
    }

    List<@Nullable Object> written(Object value) throws IOException, IllegalAccessException {
        Writing stream = new Writing();
        try {
            if (writer != null) {
                writer.invoke(value, stream);
            }
            return stream.values;
        } catch (InvocationTargetException e) {
            throw new Refusal("has failed. It may write only objects, ints, longs, floats, doubles, booleans and UTF: "
                            + e.getCause())
                    .within(".writeObject()");
        }
    }

    /** A hook may rebuild the fields of a superclass that is not serializable, so their stored values are put back. */
    void restore(Object copy, List<?> written, List<Property> fields) throws IOException, ReflectiveOperationException {
        Map<Field, @Nullable Object> stored = new HashMap<>();
        for (Property each : fields) {
            if (!Serializable.class.isAssignableFrom(each.field().getDeclaringClass())) {
                stored.put(each.field(), each.field().get(copy));
            }
        }
        Iterator<?> values = written.iterator();
        reader.invoke(copy, new Reading(values));
        Refusal.unless(!values.hasNext(), "has a readObject that reads less than was written");
        for (Map.Entry<Field, @Nullable Object> each : stored.entrySet()) {
            each.getKey().set(copy, each.getValue());
        }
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
