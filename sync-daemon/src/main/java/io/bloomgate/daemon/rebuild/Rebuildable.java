package io.bloomgate.daemon.rebuild;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Throttle;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A filter that this daemon leads for, as a scan of its tables sees it. */
public interface Rebuildable {
    FilterSpec spec();

    Settings.FilterSettings settings();

    Throttle.Limits scanLimits();

    MemoryAdmission memory();

    FilterState state();

    Publisher publisher();

    /** Empty while the streams do not cover the tables, when a scan would leave a gap. */
    Optional<Shards> shards();

    /** A committed row's key is not in the filter. Withdraws trust until a rebuild that begins after this. */
    void lacksKeys();

    /** The same, found by the running rebuild, which can go on. */
    void scanFoundDrift();

    /** Completes when the streams have handed over all that is committed now. */
    CompletableFuture<?> catchUp();
}
