package io.bloomgate.e2e.fresh;

import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.GatedCache;
import io.bloomgate.sdk.Route;
import io.bloomgate.testkit.Patient;
import java.util.Optional;
import java.util.stream.LongStream;

/**
 * Waits until a reader may load certain keys from the replica.
 *
 * <p>That needs a recent report from the daemon of the replica's position, which must be past the last change and
 * invalidation in the key's partition. A report lapses if the machine stalls for a second or two, so an earlier load,
 * or one of another key, proves little. The probe asks for the very keys, through a cache of its own in the same
 * reader, and so leaves the tested cache as it was.
 */
final class ReplicaProbe {
    private final GatedCache<Long, String> routes;

    ReplicaProbe(Pair pair, Bloomgate reader) {
        routes = pair.cache(reader)
                .routesByHint()
                .build(id -> Optional.of(Route.current().name()));
    }

    /** Call it straight before the loads that must read the replica. */
    void await(long... ids) {
        Patient.await("the reader may load the keys from the replica")
                .until(() -> LongStream.of(ids).allMatch(this::readsReplica));
    }

    private boolean readsReplica(long id) {
        // A new variant is never a hit.
        return routes.lookup(id).variant("" + System.nanoTime()).get().equals(Optional.of(Route.REPLICA.name()));
    }
}
