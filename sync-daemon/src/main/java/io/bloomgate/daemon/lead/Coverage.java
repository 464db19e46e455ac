package io.bloomgate.daemon.lead;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.daemon.config.FilterSpec;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The filters that readers may rely on to evict a value by its key, so that they need not follow its tables.
 *
 * <p>Readers remember the daemon's reply for each statement. A reply from before a reload could call a read covered by
 * a join that is gone, and nothing would evict that value. So a filter's joins change in three steps:
 *
 * <ol>
 *   <li>The filter is {@linkplain #withdraw withdrawn}, while it goes on evicting by its old joins.
 *   <li>Once every reader must have heard of that, it is taken over with its new joins, which clears its entries.
 *   <li>When that has happened in every partition, it {@linkplain #extendTo covers} reads again.
 * </ol>
 */
public final class Coverage {
    /** A reader that misses a message uses its copy of the tables' changes for 3 s more, and then reads Redis. */
    public static final Duration HEARD_WITHIN = Duration.ofMillis(3250);

    private final LedTables tables;

    @GuardedBy("this")
    private List<FilterSpec> covering;

    @GuardedBy("this")
    private Set<String> withdrawn = Set.of();

    Coverage(LedTables tables, List<LedFilter> filters) {
        this.tables = tables;
        this.covering = filters.stream().map(LedFilter::spec).toList();
    }

    /** These filters cover nothing until {@link #endWithdrawal}. Completes with false if readers could not be told. */
    public synchronized CompletableFuture<Boolean> withdraw(Set<String> names) {
        withdrawn = names;
        covering =
                covering.stream().filter(spec -> !names.contains(spec.filter())).toList();
        return tables.coverOnlyBy(covering);
    }

    /** Lets the filters that were withdrawn cover reads again, whether they have changed or not. */
    public synchronized void endWithdrawal() {
        withdrawn = Set.of();
    }

    /** Adds those of the leader's filters that are ready, and returns true if all are. */
    public synchronized boolean extendTo(List<LedFilter> filters) {
        List<FilterSpec> ready = new ArrayList<>();
        for (LedFilter filter : filters) {
            if (covering.contains(filter.spec())
                    || (!withdrawn.contains(filter.name()) && filter.publisher().hasClaimedAll())) {
                ready.add(filter.spec());
            }
        }
        if (!ready.equals(covering)) {
            covering = List.copyOf(ready);
            tables.coverOnlyBy(covering);
        }
        return ready.size() == filters.size();
    }
}
