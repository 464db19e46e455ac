package io.bloomgate.daemon.publish;

import io.bloomgate.daemon.filter.Checkpoints;
import io.bloomgate.format.Layout;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Tables;
import java.util.List;
import java.util.Optional;

/**
 * Where one filter is kept in Redis.
 *
 * @param settingsDigest a digest of the filter's tables and columns. A checkpoint is valid only for those, so it is
 *     stored with the digest, and ignored under another.
 * @param partitions all of them, except for the filter of {@link Tables} and in a simulation
 */
public record Storage(RedisPort redis, Layout layout, String settingsDigest, List<Integer> partitions) {
    public static Storage ofTables(RedisPort redis, String keyPrefix) {
        return new Storage(redis, Tables.layout(keyPrefix), Tables.FILTER, List.of(Tables.PARTITION));
    }

    boolean isOfTables() {
        return layout.filter().equals(Tables.FILTER);
    }

    String text(Checkpoints checkpoint) {
        return settingsDigest + " " + checkpoint.text();
    }

    Optional<Checkpoints> checkpoint(String text) {
        String prefix = settingsDigest + " ";
        return text.startsWith(prefix) ? Checkpoints.parse(text.substring(prefix.length())) : Optional.empty();
    }
}
