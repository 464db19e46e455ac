package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.datatype.jdk8.Jdk8Module;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import java.io.IOException;
import java.lang.reflect.Type;

/** Strings as UTF-8, byte arrays as they are, and all else as JSON. */
final class DefaultCodec<V> implements Codec<V> {
    private static final ObjectMapper JSON = JsonMapper.builder()
            .addModules(new JavaTimeModule(), new Jdk8Module())
            // A derived getter is written but cannot be read back.
            .disable(DeserializationFeature.FAIL_ON_UNKNOWN_PROPERTIES)
            // A record that has gained a component since it was cached is a miss, not a record with a null in it.
            .enable(DeserializationFeature.FAIL_ON_MISSING_CREATOR_PROPERTIES)
            // Times keep their zone.
            .disable(DeserializationFeature.ADJUST_DATES_TO_CONTEXT_TIME_ZONE)
            .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
            .enable(SerializationFeature.WRITE_DATES_WITH_ZONE_ID)
            .build();

    private final Type type;
    private final ObjectReader reader;

    DefaultCodec(Type type) {
        this.type = type;
        this.reader = JSON.readerFor(JSON.constructType(type));
    }

    @Override
    public byte[] encode(V value) throws IOException {
        if (type == String.class) {
            return ((String) value).getBytes(UTF_8);
        }
        return type == byte[].class ? ((byte[]) value).clone() : JSON.writeValueAsBytes(value);
    }

    @Override
    @SuppressWarnings("unchecked") // The type is that of V.
    public V decode(byte[] bytes) throws IOException {
        if (type == String.class) {
            return (V) new String(bytes, UTF_8);
        }
        return type == byte[].class ? (V) bytes.clone() : reader.readValue(bytes);
    }
}
