package io.bloomgate.sdk.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyForm;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.sql.Date;
import java.sql.Timestamp;
import java.time.LocalDateTime;
import java.time.temporal.ChronoUnit;
import java.util.UUID;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Reads a statement's parameters as parts of a key, to tell whether the statement looks that key up. */
public final class Parameters {
    private static final Pattern WHOLE_NUMBER = Pattern.compile("-?\\d{1,65}");
    private static final int UUID_BYTES = 16;

    private Parameters() {}

    /** The bytes that a key's part of this form would have. Null if the parameter cannot be such a part. */
    public static byte @Nullable [] asKeyPart(KeyForm form, @Nullable Object given) {
        Object parameter = given == null ? null : withoutJdbcType(given);
        if (parameter == null
                || (parameter instanceof LocalDateTime time && !time.equals(time.truncatedTo(ChronoUnit.MICROS)))) {
            return null;
        }
        KeyPartType type = KeyPartType.of(parameter.getClass()).orElse(null);
        if (type != null && type.form() == form) {
            return type.encode(parameter);
        }
        if (form == KeyForm.INTEGER && (parameter instanceof Number || parameter instanceof String)) {
            String digits = parameter.toString();
            return WHOLE_NUMBER.matcher(digits).matches() ? IntegerKey.encode(new BigInteger(digits)) : null;
        }
        if (form == KeyForm.UUID && parameter instanceof byte[] bytes && bytes.length == UUID_BYTES) {
            ByteBuffer halves = ByteBuffer.wrap(bytes);
            return KeyPartType.UNIQUE_ID.encode(new UUID(halves.getLong(), halves.getLong()));
        }
        // A UUID, a date and a time are text in a key, and may be text in a statement.
        return form != KeyForm.BYTES && parameter instanceof String text ? text.getBytes(UTF_8) : null;
    }

    private static Object withoutJdbcType(Object parameter) {
        if (parameter instanceof Timestamp time) {
            return time.toLocalDateTime();
        }
        return parameter instanceof Date date ? date.toLocalDate() : parameter;
    }
}
