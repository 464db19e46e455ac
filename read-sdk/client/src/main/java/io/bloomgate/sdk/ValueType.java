package io.bloomgate.sdk;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.Type;

/** Names a generic value type: {@code new ValueType<List<Comment>>() {}}. */
public abstract class ValueType<V> {
    private final Type type;

    /** Takes the type from the subclass's declaration. */
    protected ValueType() {
        type = ((ParameterizedType) getClass().getGenericSuperclass()).getActualTypeArguments()[0];
    }

    private ValueType(Type type) {
        this.type = type;
    }

    /** For a type that is known only at run time, such as a method's return type. */
    public static ValueType<?> of(Type type) {
        return new ValueType<Object>(type) {};
    }

    Type type() {
        return type;
    }
}
