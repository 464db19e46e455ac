package io.bloomgate.sdk.internal.model;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyForm;
import java.math.BigInteger;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.Year;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;
import java.util.UUID;

/** The Java types that a key, or a component of one, may have. */
enum KeyPartType {
    LONG(Long.class, KeyForm.INTEGER),
    INTEGER(Integer.class, KeyForm.INTEGER),
    SHORT(Short.class, KeyForm.INTEGER),
    BIG_INTEGER(BigInteger.class, KeyForm.INTEGER),
    YEAR(Year.class, KeyForm.INTEGER),
    STRING(String.class, KeyForm.TEXT),
    UNIQUE_ID(UUID.class, KeyForm.UUID),
    BYTES(byte[].class, KeyForm.BYTES),
    DATE(LocalDate.class, KeyForm.DATE),
    DATE_TIME(LocalDateTime.class, KeyForm.DATE_TIME);

    static final String NAMES =
            "Long, Integer, Short, BigInteger, String, UUID, byte[], LocalDate, LocalDateTime or Year";

    private static final DateTimeFormatter AS_STORED =
            DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss.SSSSSS", Locale.ROOT);

    private final Class<?> type;
    private final KeyForm form;

    KeyPartType(Class<?> type, KeyForm form) {
        this.type = type;
        this.form = form;
    }

    static Optional<KeyPartType> of(Class<?> type) {
        return Arrays.stream(values()).filter(known -> known.type == type).findFirst();
    }

    KeyForm form() {
        return form;
    }

    byte[] encode(Object key) {
        return switch (this) {
            case LONG, INTEGER, SHORT -> IntegerKey.encode(((Number) key).longValue());
            case BIG_INTEGER -> IntegerKey.encode((BigInteger) key);
            case YEAR -> IntegerKey.encode(((Year) key).getValue());
            case STRING, UNIQUE_ID, DATE -> key.toString().getBytes(UTF_8);
            case BYTES -> ((byte[]) key).clone();
            case DATE_TIME -> inMicroseconds((LocalDateTime) key);
        };
    }

    /** Refuses nanoseconds. Some drivers round them and others cut them off, so the key's row would be unknown. */
    private static byte[] inMicroseconds(LocalDateTime time) {
        checkArgument(
                time.equals(time.truncatedTo(ChronoUnit.MICROS)),
                "A time in a key must be whole microseconds. Truncate it.");
        return AS_STORED.format(time).getBytes(UTF_8);
    }
}
