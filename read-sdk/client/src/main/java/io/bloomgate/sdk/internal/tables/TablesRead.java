package io.bloomgate.sdk.internal.tables;

import com.google.common.collect.Comparators;
import com.google.common.primitives.ImmutableLongArray;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.sdk.internal.model.Dependencies;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Adds up the kinds of change that end one load's entries. One thread fills it, and then it is only read. */
final class TablesRead {
    /** Keeps a label under 2 kB. */
    static final int MAX_CHANGES = 128;

    private final Set<Long> changes = new TreeSet<>();
    private Scope scope = Scope.TABLES;

    void add(long change) {
        changes.add(change);
    }

    void widenTo(Scope other) {
        scope = Comparators.max(scope, other);
    }

    boolean hasTooManyChanges() {
        return changes.size() > MAX_CHANGES;
    }

    /** Null if there are none. */
    @Nullable
    Dependencies since(Dependencies.Moment began) {
        if (scope != Scope.TABLES) {
            return new Dependencies(began, scope, ImmutableLongArray.of());
        }
        return changes.isEmpty() ? null : new Dependencies(began, scope, ImmutableLongArray.copyOf(changes));
    }
}
