package io.bloomgate.sdk.internal.feed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyHash;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The last change of each key that the feed has named lately. It is a fixed hash table, and forgets on collision. */
public final class RecentChanges {
    private static final int PLACES = 4096;

    /** What happened to a key. */
    public enum Kind {
        INSERTED,
        /** Updated or deleted. */
        CHANGED,
        INVALIDATED
    }

    /** A change, with the time at which this process heard of it. */
    public record Change(KeyHash key, Kind kind, long at) {}

    /** Allocated at the first change, since most filters of a process may never change. */
    @GuardedBy("this")
    private @Nullable Change[] places = new Change[0];

    synchronized void note(List<KeyHash> keys, Kind kind, long now) {
        if (places.length == 0 && !keys.isEmpty()) {
            places = new Change[PLACES];
        }
        for (KeyHash key : keys) {
            places[Math.floorMod(key.first(), PLACES)] = new Change(key, kind, now);
        }
    }

    public synchronized @Nullable Change latest(KeyHash key) {
        Change change = places.length == 0 ? null : places[Math.floorMod(key.first(), PLACES)];
        return change != null && change.key().equals(key) ? change : null;
    }
}
