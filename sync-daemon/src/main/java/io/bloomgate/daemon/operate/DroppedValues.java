package io.bloomgate.daemon.operate;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * Remembers a digest of each value that an operator has dropped. The daemon cannot run a loader, but the next load
 * shows whether the dropped value was right.
 */
final class DroppedValues {
    private static final int MAX_VALUES = 1024;

    private final Cache<String, StoredKey.Entry> dropped = CacheBuilder.newBuilder()
            .maximumSize(MAX_VALUES)
            .expireAfterWrite(Duration.ofMinutes(10))
            .build();

    void remember(String redisKey, List<StoredKey.Entry> entries) {
        entries.stream().filter(StoredKey.Entry::isValue).forEach(entry -> dropped.put(redisKey + entry.id(), entry));
    }

    /** Empty unless this value has been loaded in place of a dropped one. */
    Optional<Boolean> equalsDropped(String redisKey, StoredKey.Entry loaded) {
        return Optional.ofNullable(dropped.getIfPresent(redisKey + loaded.id()))
                .filter(old -> loaded.isValue() && !old.label().equals(loaded.label()))
                .map(old -> old.digest().equals(loaded.digest()));
    }
}
