package io.bloomgate.sdk.internal.gate;

import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * What a call's thread asks of it, as found when the call began.
 *
 * @param asOf it must show every commit before this time
 * @param ownWrites an announcement under way that it must show; that future does not fail
 * @param outer the reads of the load that makes this call
 */
public record Demand(
        long began,
        OptionalLong asOf,
        @Nullable CompletableFuture<?> ownWrites,
        @Nullable LoadReads outer) {

    static Demand plain(long now) {
        return new Demand(now, OptionalLong.empty(), null, null);
    }

    /** Passes what this call reads on to the load that makes it. */
    public void passOn(LoadReads.Read read) {
        if (outer != null) {
            outer.add(read);
        }
    }
}
