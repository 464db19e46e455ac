package io.bloomgate.daemon.operate;

import io.bloomgate.daemon.readers.CacheTables;
import io.bloomgate.daemon.readers.Reads;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Answers "why is this value old?" for one cache, from what its readers report and what its filter ignores. */
final class OldValueCauses {
    private OldValueCauses() {}

    /**
     * The likeliest cause comes first.
     *
     * @param filter null if the cache has none
     * @param isCurrent false while the daemon is behind the database, or cannot evict
     */
    static List<String> of(
            Reads.@Nullable Spans counts,
            boolean latelyWrong,
            CacheTables reads,
            @Nullable Evictors filter,
            boolean isCurrent) {
        List<String> causes = new ArrayList<>();
        if (!isCurrent) {
            causes.add("The daemon is behind the database, or cannot evict now. Meanwhile readers serve a value for up"
                    + " to maxStaleness.");
        }
        if (latelyWrong) {
            causes.add(
                    "An audit has lately found a wrong value in it. Look for a write with sql_log_bin=0, a query that"
                            + " is not watched, or an ORM's own cache.");
        }
        if (counts != null && counts.lastMinute().staleHits() > 0) {
            causes.add("Loads failed or were slow in the last minute, so readers served old values instead.");
        }
        boolean readsNoTable =
                counts != null && counts.total().loads() > 0 && reads.tables().isEmpty();
        // A load from a server that no daemon follows names no table, although it is watched.
        boolean isUnfollowed =
                counts != null && (readsNoTable ? counts.total() : counts.lastMinute()).unfollowedLoads() > 0;
        if (isUnfollowed) {
            causes.add("Its loads read a server that no daemon follows, so a value can be as old as that server's rows,"
                    + " and maxStaleness more.");
        }
        if (filter != null && !filter.ignoredColumns().isEmpty()) {
            causes.add("Its filter ignores changes to " + String.join(", ", filter.ignoredColumns()) + ".");
        }
        if (readsNoTable && !isUnfollowed) {
            causes.add("No load was seen to read a table: its data source is not watched, or it ignores its tables. So "
                    + (filter == null
                            ? "a value lasts until its TTL, or until the application evicts it."
                            : "only its filter's tables evict it."));
        }
        return causes;
    }
}
