package io.bloomgate.daemon.rebuild;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.source.schema.Shards;
import io.bloomgate.daemon.source.server.Throttle;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** What rebuilds and commands need of a filter that this daemon leads. */
public interface Rebuildable {
    FilterSpec spec();

    Settings.FilterSettings settings();

    Throttle.Limits scanLimits();

    MemoryAdmission memory();

    FilterState state();

    Publisher publisher();

    /** The filter's tables. Empty while a stream does not follow them, since a scan would then leave a gap. */
    Optional<Shards> shards();

    /** Reports that a committed row's key is not in the filter. Withdraws trust until a new rebuild has ended. */
    void lacksKeys();

    /** Like {@link #lacksKeys}, but the running rebuild found the key, and so can go on. */
    void scanFoundDrift();

    /** Completes when the streams have handed over all that is committed now. */
    CompletableFuture<?> catchUp();
}
