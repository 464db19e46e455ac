package io.bloomgate.sdk;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.annotation.JsonValue;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.MapperFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.lang.reflect.AnnotatedElement;
import java.lang.reflect.Method;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The last resort, for a class whose fields cannot be copied but which Jackson can write: one in a module that does not
 * open it, or one with a serializer of its own. Each value is read back and compared before it is accepted.
 */
final class CodecJson implements CodecForm {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .addModules(new JavaTimeModule(), new Jdk8Module())
            // A derived getter is written but cannot be read back.
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            // Otherwise a transient field is written if it has a getter.
            .enable(MapperFeature.PROPAGATE_TRANSIENT_MARKER)
            .build();

    private final List<CodecField> fields;
    private final List<CodecField> transients;
    private final ObjectReader reader;
    /** Is tried first, since most serializers are there for a web API. */
    private final @Nullable CodecForm direct;

    CodecJson(CodecType owner, List<CodecField> fields, @Nullable CodecForm direct) {
        this.direct = direct;
        this.fields = fields;
        this.transients = CodecField.transients(owner);
        this.reader = JSON.readerFor(owner.type());
        for (CodecField each : fields) {
            if (!CodecClasses.open(each.field())
                    && each.getter().filter(CodecClasses::open).isEmpty()) {
                throw new CodecRefusal("cannot be read. Open package "
                                + owner.raw().getPackageName() + " to com.fasterxml.jackson.databind")
                        .within(each.step());
            }
        }
    }

    static boolean hasOwnSerializer(Class<?> type) {
        return Stream.<AnnotatedElement[]>of(new Class<?>[] {type}, type.getDeclaredFields(), type.getDeclaredMethods())
                .flatMap(Stream::of)
                .anyMatch(part ->
                        part.isAnnotationPresent(JsonValue.class) || part.isAnnotationPresent(JsonSerialize.class));
    }

    @Override
    public void write(Object value, CodecOutput out) throws Exception {
        CodecOutput.Mark before = out.mark();
        CodecRefusal first = null;
        if (direct != null) {
            try {
                out.putBoolean(true);
                direct.write(value, out);
                return;
            } catch (CodecRefusal e) {
                first = e;
                out.rewind(before);
            }
        }
        try {
            out.putBoolean(false);
            out.putBytes(faithfulJson(value));
        } catch (IOException | CodecRefusal e) {
            throw first == null ? e : first;
        }
    }

    private byte[] faithfulJson(Object value) throws IOException, ReflectiveOperationException {
        byte[] json = JSON.writeValueAsBytes(value);
        Object copy = reader.readValue(json);
        if (copy == null || copy.getClass() != value.getClass()) {
            throw CodecRefusal.ofClass(value.getClass(), "which Jackson would bring back as another class");
        }
        for (CodecField each : fields) {
            if (!isSame(each, value, copy)) {
                throw new CodecRefusal("would not come back equal from Jackson, which writes "
                                + value.getClass().getName() + " since its fields cannot be copied")
                        .within(each.step());
            }
        }
        if (!transients.isEmpty() && CodecClasses.definesEquals(value.getClass()) && !value.equals(copy)) {
            throw new CodecRefusal("is transient, and the copy would not be equal")
                    .within(transients.get(0).step());
        }
        return json;
    }

    private static boolean isSame(CodecField each, Object value, Object copy) throws ReflectiveOperationException {
        // A field that the codec cannot compare, such as a formatter, is left to its owner's equals.
        if (each.type().isRefused() && CodecClasses.definesEquals(value.getClass())) {
            return value.equals(copy);
        }
        if (CodecClasses.open(each.field())) {
            return each.type().same(each.field().get(value), each.field().get(copy));
        }
        Method getter = each.getter().filter(CodecClasses::open).orElseThrow();
        return each.type().same(getter.invoke(value), getter.invoke(copy));
    }

    @Override
    public Object read(CodecInput in) throws Exception {
        return in.getBoolean() ? requireNonNull(direct).read(in) : reader.readValue(in.getBytes());
    }
}
