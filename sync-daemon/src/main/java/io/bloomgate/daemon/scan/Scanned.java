package io.bloomgate.daemon.scan;

import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.inspect.Database;
import io.bloomgate.daemon.inspect.Table;
import io.bloomgate.daemon.publish.Publisher;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/** A filter, as a rebuild sees it. */
public interface Scanned {
    Settings.FilterSettings settings();

    Database database();

    Publisher publisher();

    /** Empty while the stream does not cover the table, when a scan would leave a gap. */
    Optional<Table> table();

    /** Whether the stream has covered the table ever since it had this definition. */
    default boolean isCurrent(Table table) {
        return table().filter(table::equals).isPresent();
    }

    /** Completes when the stream has handed over all that is committed now. */
    CompletableFuture<?> catchUp();
}
