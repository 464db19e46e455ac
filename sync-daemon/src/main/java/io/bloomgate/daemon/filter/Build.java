package io.bloomgate.daemon.filter;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A generation's statistics. They are stored with its bits, for the next leader.
 *
 * @param keys how many keys it holds by now
 * @param millis how long its scan took
 */
public record Build(long capacity, long keys, Instant finishedAt, long millis) {
    private static final int FIELDS = 4;

    /** Fields that a later version adds are passed over. */
    public static Optional<Build> parse(String text) {
        List<Long> fields = Splitter.on(' ')
                .splitToStream(text)
                .limit(FIELDS)
                .map(Longs::tryParse)
                .filter(Objects::nonNull)
                .toList();
        return fields.size() < FIELDS
                ? Optional.empty()
                : Optional.of(
                        new Build(fields.get(0), fields.get(1), Instant.ofEpochMilli(fields.get(2)), fields.get(3)));
    }

    public String text() {
        return capacity + " " + keys + " " + finishedAt.toEpochMilli() + " " + millis;
    }
}
