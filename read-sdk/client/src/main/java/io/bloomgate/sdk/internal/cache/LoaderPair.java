package io.bloomgate.sdk.internal.cache;

import io.bloomgate.sdk.Route;
import org.jspecify.annotations.Nullable;

/** A loader for the primary, and perhaps one for the replicas. */
record LoaderPair<L>(L primary, @Nullable L replica) {
    boolean hasReplica() {
        return replica != null;
    }

    L of(Route route) {
        return route == Route.REPLICA && replica != null ? replica : primary;
    }
}
