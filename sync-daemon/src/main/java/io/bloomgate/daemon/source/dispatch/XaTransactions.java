package io.bloomgate.daemon.source.dispatch;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Repeats an XA transaction's evictions when it commits.
 *
 * <p>Its rows are logged when it is prepared, but become visible only at its commit, which may be much later. A value
 * that was loaded in between is stale. So the evictions of each transaction are collected, kept under its id at
 * {@code XA END}, and run again at {@code XA COMMIT}. If they were too many to keep, or were never seen, a fallback
 * runs instead.
 */
final class XaTransactions {
    private static final int MAX_STEPS_PER_TRANSACTION = 10_000;
    private static final int MAX_STEPS = 200_000;
    private static final Pattern XA =
            Pattern.compile("XA (END|COMMIT|ROLLBACK) (X'\\w*',X'\\w*',-?\\d+)( ONE PHASE)?.*", Pattern.DOTALL);

    private final FilterStep ifForgotten;
    private final Runnable beforeCommit;
    private final Cache<String, List<FilterStep>> prepared = CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumWeight(MAX_STEPS)
            .weigher((String xid, List<FilterStep> steps) -> 1 + steps.size())
            .build();

    // Only a transaction's end shows whether it is XA, so the steps of every transaction are collected.
    private final List<FilterStep> current = new ArrayList<>();
    private final Set<Subscription> cleared = new HashSet<>();
    private boolean hasAllSteps;

    /**
     * @param ifForgotten runs at the commit of a transaction that was too large, or was prepared before the stream
     * @param beforeCommit runs before the steps of each commit that has any
     */
    XaTransactions(FilterStep ifForgotten, Runnable beforeCommit) {
        this.beforeCommit = beforeCommit;
        this.ifForgotten = ifForgotten;
    }

    void beginTransaction() {
        current.clear();
        cleared.clear();
        hasAllSteps = true;
    }

    /** False once the transaction is too large for its steps to be kept. */
    boolean keepsSteps() {
        return hasAllSteps;
    }

    void repeatAtCommit(FilterStep step) {
        hasAllSteps &= current.size() < MAX_STEPS_PER_TRANSACTION;
        if (hasAllSteps) {
            current.add(step);
        }
    }

    /** Clears the filter's entries if this transaction commits as XA. Further calls for the same filter add nothing. */
    void clearAtCommit(Subscription subscription, String reason) {
        if (cleared.add(subscription)) {
            repeatAtCommit(() -> subscription.onUnknownRowsShown(reason));
        }
    }

    void onStatement(String sql) throws InterruptedException {
        Matcher xa = XA.matcher(sql);
        if (!xa.matches() || xa.group(3) != null) {
            return;
        }
        String xid = xa.group(2).toLowerCase(Locale.ROOT);
        List<FilterStep> steps = prepared.asMap().remove(xid);
        if (xa.group(1).equals("END") && hasAllSteps) {
            prepared.put(xid, List.copyOf(current));
        } else if (xa.group(1).equals("COMMIT") && (steps == null || !steps.isEmpty())) {
            beforeCommit.run();
            for (FilterStep step : steps == null ? List.of(ifForgotten) : steps) {
                step.run();
            }
        }
    }
}
