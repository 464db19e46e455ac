package io.bloomgate.daemon.lead;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** Combines what each server's stream reports as visible, for one filter. */
final class Horizons {
    /** Each server is polled once a second for what is visible, so a silence this long means trouble. */
    private static final long LONGEST_SILENCE = ChangeClock.micros(Duration.ofSeconds(2));

    @GuardedBy("this")
    private final List<VisibilityHorizon> byServer;

    Horizons(int servers) {
        byServer = new ArrayList<>(Collections.nCopies(servers, VisibilityHorizon.NONE));
    }

    /** Returns what is visible on all servers. It is empty while one is silent, so that readers notice. */
    synchronized Optional<VisibilityHorizon> advance(int server, VisibilityHorizon next) {
        byServer.set(server, next);
        VisibilityHorizon all = latest();
        return byServer.stream().allMatch(one -> all.now() - one.now() < LONGEST_SILENCE)
                ? Optional.of(all)
                : Optional.empty();
    }

    synchronized VisibilityHorizon latest() {
        return VisibilityHorizon.ofAll(byServer);
    }
}
