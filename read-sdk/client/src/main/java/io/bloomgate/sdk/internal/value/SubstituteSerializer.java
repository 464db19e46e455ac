package io.bloomgate.sdk.internal.value;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Method;

/** Stores another value in a value's place, from which it can be made again. */
final class SubstituteSerializer extends CompositeSerializer {
    interface Conversion {
        Object apply(Object value) throws Exception;
    }

    private final DeclaredType substitutes;
    private final Conversion toSubstitute;
    private final Conversion fromSubstitute;

    SubstituteSerializer(DeclaredType substitutes, Conversion toSubstitute, Conversion fromSubstitute) {
        this.substitutes = substitutes;
        this.toSubstitute = toSubstitute;
        this.fromSubstitute = fromSubstitute;
    }

    /** A message's own bytes. Its {@code writeReplace} would not do, since that has a class loaded by name. */
    static SubstituteSerializer ofProtobuf(DeclaredType message) {
        Method print = Classes.method(message.raw(), "toByteArray").orElseThrow();
        Method parse = Classes.method(message.raw(), "parseFrom", byte[].class).orElseThrow();
        Conversion checkedPrint = value -> {
            Object bytes = print.invoke(value);
            Refusal.unless(value.equals(parse.invoke(null, bytes)), "would not come back equal from its own parseFrom");
            return bytes;
        };
        return new SubstituteSerializer(message.other(byte[].class), checkedPrint, bytes -> parse.invoke(null, bytes));
    }

    @Override
    void writeParts(Traversal kryo, Output out, Object value) throws Exception {
        substitutes.write(kryo, out, toSubstitute.apply(value), "");
    }

    @Override
    Object readParts(Traversal kryo, Input in) throws Exception {
        return fromSubstitute.apply(requireNonNull(substitutes.read(kryo, in, "")));
    }
}
