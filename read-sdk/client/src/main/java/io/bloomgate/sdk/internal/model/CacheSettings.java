package io.bloomgate.sdk.internal.model;

import static com.google.common.base.Preconditions.checkState;

import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Layout;
import io.bloomgate.sdk.DeadlineException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * One cache's settings, which {@code CacheBuilder} explains.
 *
 * @param valueForm see {@link Slot}
 * @param ignoredTables in lower case
 */
public record CacheSettings(
        String keyPrefix,
        String name,
        @Nullable Layout filter,
        List<KeyForm> keyForms,
        String valueForm,

        Duration notFoundTtl,
        Duration deadline,
        Duration toleratedLag,
        Duration maxStaleness,
        Set<String> ignoredTables) {
    /** True if only what a load is seen to read can end its entry. */
    public boolean reliesOnWatching() {
        return filter == null && !ignoredTables.contains("*");
    }

    public DeadlineException deadlinePassed() {
        return new DeadlineException(name, deadline);
    }

    public void checkAllowsFresh() {
        checkState(filter != null, "fresh() needs a filter, and cache '%s' has none.", name);
        checkState(toleratedLag.isZero(), "fresh() cannot be used with tolerateLag, which cache '%s' has.", name);
    }
}
