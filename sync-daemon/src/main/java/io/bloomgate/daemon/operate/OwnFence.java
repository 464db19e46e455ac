package io.bloomgate.daemon.operate;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.bloomgate.daemon.rebuild.Rebuildable;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Stamp;
import java.util.List;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;

/** A fence for the daemon's own commands, so that they trust what Redis says no more than a reader would. */
record OwnFence(List<Stamp> stamps) {
    private static final int WAIT_SECONDS = 10;

    /** It confirms nothing if the stream does not catch up in time. */
    static OwnFence pass(Rebuildable filter) throws InterruptedException {
        try {
            return new OwnFence(filter.catchUp()
                    .thenCompose(caughtUp -> filter.publisher().acknowledged())
                    .get(WAIT_SECONDS, SECONDS));
        } catch (ExecutionException | TimeoutException | CancellationException noStream) {
            return new OwnFence(Stamp.NONE_AT_ALL);
        }
    }

    /** Whether what was read reflects every commit before the fence. */
    boolean confirms(KeyHash key, StoredKey read) {
        return read.stamp().covers(stamps.get(key.partition()));
    }
}
