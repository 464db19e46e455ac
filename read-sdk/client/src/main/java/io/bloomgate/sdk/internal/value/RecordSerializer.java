package io.bloomgate.sdk.internal.value;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import java.lang.reflect.Constructor;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Stores a record's fields. Kryo's own serializer calls the accessors, which may mask or change what they return. */
final class RecordSerializer extends CompositeSerializer {
    private final List<Property> components;
    private final Constructor<?> constructor;

    RecordSerializer(Class<?> type, List<Property> fields) throws NoSuchMethodException {
        this.components = Stream.of(type.getRecordComponents())
                .flatMap(component ->
                        fields.stream().filter(each -> each.field().getName().equals(component.getName())))
                .toList();
        this.constructor = type.getDeclaredConstructor(
                components.stream().map(each -> each.field().getType()).toArray(Class<?>[]::new));
        Classes.open(constructor);
    }

    @Override
    Map<String, DeclaredType> parts() {
        return Property.byStep(components);
    }

    @Override
    void writeParts(Traversal kryo, Output out, Object value) throws IllegalAccessException {
        for (Property each : components) {
            each.write(kryo, out, value);
        }
    }

    @Override
    Object readParts(Traversal kryo, Input in) throws Exception {
        @Nullable Object[] arguments = new Object[components.size()];
        for (int i = 0; i < arguments.length; i++) {
            arguments[i] =
                    components.get(i).type().read(kryo, in, components.get(i).step());
        }
        Object copy = constructor.newInstance(arguments);
        if (kryo.isTrial()) {
            kryo.whenComplete(() -> {
                for (int i = 0; i < arguments.length; i++) {
                    Property each = components.get(i);
                    each.refuseUnless(
                            each.type().same(arguments[i], each.field().get(copy)),
                            "is changed each time that its record's constructor runs");
                }
            });
        }
        return copy;
    }
}
