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

    Type type() {
        return type;
    }
}
