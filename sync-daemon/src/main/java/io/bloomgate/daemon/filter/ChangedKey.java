package io.bloomgate.daemon.filter;

import io.bloomgate.format.KeyHash;
import org.jspecify.annotations.Nullable;

/**
 * The key of a row that was written or deleted.
 *
 * @param mayBeNew true if the row has gained this key
 * @param stored a new key as its table stores it; null if DDL has left it unclear which cell holds the key
 */
public record ChangedKey(KeyHash hash, boolean mayBeNew, KeysSinceScan.@Nullable Row stored) {
    /** A key that the filter has already. */
    public static ChangedKey known(KeyHash hash) {
        return new ChangedKey(hash, false, null);
    }
}
