package io.bloomgate.sdk.internal.value;

import com.google.common.primitives.Primitives;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.OffsetDateTime;
import java.time.ZonedDateTime;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** Which values nobody can change, so that callers may share one instance. */
public final class Immutables {
    private static final Set<Class<?>> OF_THE_JDK = Set.of(
            String.class,
            BigInteger.class,
            BigDecimal.class,
            UUID.class,
            Instant.class,
            Duration.class,
            LocalDate.class,
            LocalTime.class,
            LocalDateTime.class,
            OffsetDateTime.class,
            ZonedDateTime.class);

    private static final ClassValue<Boolean> KNOWN = new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return isImmutable(type, new HashSet<>());
        }
    };

    private Immutables() {}

    public static boolean include(Object value) {
        return KNOWN.get(value.getClass());
    }

    private static boolean isImmutable(Class<?> type, Set<Class<?>> seen) {
        return Primitives.isWrapperType(Primitives.wrap(type))
                || type.isEnum()
                || OF_THE_JDK.contains(type)
                || (type.isRecord()
                        && (!seen.add(type)
                                || Stream.of(type.getRecordComponents())
                                        .allMatch(component -> isImmutable(component.getType(), seen))));
    }
}
