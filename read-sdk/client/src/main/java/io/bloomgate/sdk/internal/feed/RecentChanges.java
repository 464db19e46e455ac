package io.bloomgate.sdk.internal.feed;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyHash;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys of one filter that the feed has named lately. It has a fixed size, and forgets a key that meets another. */
public final class RecentChanges {
    private static final int PLACES = 4096;

    public enum Kind {
        INSERTED,
        /** Updated or deleted. */
        CHANGED,
        INVALIDATED
    }

    /** {@code at}: in the nanoseconds of {@code Timers}. */
    public record Change(KeyHash key, Kind kind, long at) {}

    /** Made when it is first needed, since most filters of a process may never change. */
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
