package io.bloomgate.daemon.publish;

import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Tables;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Where one filter is kept in Redis.
 *
 * @param keysDigest a digest of the filter's tables and key. A checkpoint is stored with it, and ignored under another.
 * @param settingsDigest a digest of those and of its joins and ignored columns, which is stored too. Under another, a
 *     claim keeps the bits and clears the entries.
 * @param partitions all of them, except for the filter of {@link Tables} and in a simulation
 */
public record Storage(
        RedisPort redis, Layout layout, String keysDigest, String settingsDigest, List<Integer> partitions) {
    /** For a filter that has no joins, and ignores no column. */
    public Storage(RedisPort redis, Layout layout, String digest, List<Integer> partitions) {
        this(redis, layout, digest, digest, partitions);
    }

    public static Storage ofTables(RedisPort redis, String keyPrefix) {
        return new Storage(redis, Tables.layout(keyPrefix), Tables.FILTER, List.of(Tables.PARTITION));
    }

    boolean isOfTables() {
        return layout.filter().equals(Tables.FILTER);
    }

    String text(Checkpoints checkpoint) {
        return keysDigest + (keysDigest.equals(settingsDigest) ? "" : "+" + settingsDigest) + " " + checkpoint.text();
    }

    /** Whether a stored checkpoint was written under this daemon's joins and ignored columns too. */
    boolean isOfSameSettings(String text) {
        return text.startsWith(settingsDigest + " ") || text.startsWith(keysDigest + "+" + settingsDigest + " ");
    }

    Optional<Checkpoints> checkpoint(String text) {
        return Stream.of(keysDigest + " ", keysDigest + "+", settingsDigest + " ")
                        .anyMatch(text::startsWith)
                ? Checkpoints.parse(text.substring(text.indexOf(' ') + 1))
                : Optional.empty();
    }
}
