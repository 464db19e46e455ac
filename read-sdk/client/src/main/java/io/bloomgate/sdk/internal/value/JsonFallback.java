package io.bloomgate.sdk.internal.value;

import static java.util.Objects.requireNonNull;

import com.esotericsoftware.kryo.kryo5.io.Input;
import com.esotericsoftware.kryo.kryo5.io.Output;
import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JavaType;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.type.TypeFactory;
import com.fasterxml.jackson.databind.type.TypeModifier;
import com.fasterxml.jackson.databind.type.TypeParser;
import com.fasterxml.jackson.databind.util.LookupCache;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jdk8.Jdk8TypeModifier;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The last resort, for a class whose fields cannot be copied but which Jackson can write: one in a module that does not
 * open it, or one with a serializer of its own. Each such value is read back and compared before it is accepted.
 */
final class JsonFallback extends CompositeSerializer {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .addModules(new JavaTimeModule(), new Jdk8Module())
            // A derived getter is written but cannot be read back.
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            // Otherwise a transient field is written if it has a getter.
            .enable(MapperFeature.PROPAGATE_TRANSIENT_MARKER)
            .typeFactory(new NoClassByName())
            .build();

    private final DeclaredType bytes;
    private final ObjectReader reader;
    /** How to read each stored field: directly, or through its getter if the module hides it. */
    private final Map<Property, SubstituteSerializer.Conversion> fields = new LinkedHashMap<>();

    private final List<Property> transients;
    /** Is tried first, since most serializers are there for a web API. */
    private final @Nullable CompositeSerializer byFields;

    JsonFallback(DeclaredType owner, @Nullable CompositeSerializer byFields) {
        this.byFields = byFields;
        this.bytes = owner.other(byte[].class);
        this.reader = JSON.readerFor(owner.type());
        this.transients = Property.of(owner, /* transients= */ true);
        for (Property each : Property.of(owner, /* transients= */ false)) {
            fields.put(each, Classes.open(each.field()) ? each.field()::get : getter(each)::invoke);
        }
    }

    static boolean hasOwnSerializer(Class<?> type) {
        return Stream.<AnnotatedElement[]>of(new Class<?>[] {type}, type.getDeclaredFields(), type.getDeclaredMethods())
                .flatMap(Stream::of)
                .anyMatch(part ->
                        part.isAnnotationPresent(JsonValue.class) || part.isAnnotationPresent(JsonSerialize.class));
    }

    private static Method getter(Property hidden) {
        Field field = hidden.field();
        return Stream.of(field.getDeclaringClass().getMethods())
                .filter(method -> method.getParameterCount() == 0 && method.getReturnType() == field.getType())
                .filter(method -> method.getName().matches("(?i)(get|is)?" + Pattern.quote(field.getName())))
                .filter(Classes::open)
                .findFirst()
                .orElseThrow(() -> new Refusal("cannot be read. Open package "
                                + field.getDeclaringClass().getPackageName() + " to com.fasterxml.jackson.databind")
                        .within(hidden.step()));
    }

    @Override
    boolean keepsIdentity() {
        return byFields != null && byFields.keepsIdentity();
    }

    @Override
    void writeParts(Traversal kryo, Output out, Object value) throws Exception {
        Refusal first = null;
        if (byFields != null) {
            Runnable undo = kryo.mark(out);
            try {
                out.writeBoolean(true);
                byFields.writeParts(kryo, out, value);
                return;
            } catch (Refusal e) {
                first = e;
                undo.run();
            }
        }
        try {
            out.writeBoolean(false);
            bytes.write(kryo, out, faithfulJson(value), "");
        } catch (IOException | Refusal e) {
            throw first == null ? e : first;
        }
    }

    private byte[] faithfulJson(Object value) throws Exception {
        byte[] json = JSON.writeValueAsBytes(value);
        Object copy = reader.readValue(json);
        Refusal.unless(
                copy != null && copy.getClass() == value.getClass(), "would come back from Jackson as another class");
        boolean hasEquals = Classes.definesEquals(value.getClass());
        for (Map.Entry<Property, SubstituteSerializer.Conversion> each : fields.entrySet()) {
            DeclaredType type = each.getKey().type();
            // A field that cannot be compared, such as a formatter, is left to its owner's equals.
            boolean same = (type.isRefused() && hasEquals)
                    ? value.equals(copy)
                    : type.same(each.getValue().apply(value), each.getValue().apply(copy));
            each.getKey()
                    .refuseUnless(
                            same,
                            "would not come back equal from Jackson, which writes a class whose fields cannot be copied");
        }
        if (hasEquals && !transients.isEmpty()) {
            transients.get(0).refuseUnless(value.equals(copy), "is transient, and the copy would not be equal");
        }
        return json;
    }

    @Override
    Object readParts(Traversal kryo, Input in) throws Exception {
        return in.readBoolean()
                ? requireNonNull(byFields).readParts(kryo, in)
                : reader.readValue((byte[]) bytes.read(kryo, in, ""));
    }

    /** Jackson would load a class that the JSON names, for {@code @JsonTypeInfo(use = CLASS)} or a {@code Class}. */
    private static final class NoClassByName extends TypeFactory {
        private static final long serialVersionUID = 1L;

        NoClassByName() {
            super(
                    (LookupCache<Object, JavaType>) null,
                    new TypeParser(null),
                    new TypeModifier[] {new Jdk8TypeModifier()},
                    null);
        }

        @Override
        public Class<?> findClass(String name) throws ClassNotFoundException {
            throw new ClassNotFoundException("No class is loaded because a cached value names it.");
        }
    }
}
