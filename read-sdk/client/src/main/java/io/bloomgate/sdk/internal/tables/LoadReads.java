package io.bloomgate.sdk.internal.tables;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.sdk.internal.model.Dependencies;
import io.bloomgate.sdk.internal.model.Key;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** All that one run of a loader reads. What a loader within another reads counts for both. */
public final class LoadReads {
    /** More than a batch has keys, since its loader may run a statement for each. */
    private static final int MAX_READS = 16_384;

    private static final ThreadLocal<@Nullable LoadReads> CURRENT = new ThreadLocal<>();

    /** One thing that a load has read. */
    public sealed interface Read {}

    /** A statement on a watched connection. A parameter that is not known is null. */
    public record Query(Place place, String sql, List<@Nullable Object> parameters) implements Read {}

    /** A key of another cache on this filter, whether it was found or not. */
    public record OnFilter(String filter, Key key) implements Read {}

    /** An entry of another cache, which follows these tables. */
    public record Taken(Dependencies dependencies) implements Read {}

    /** Something that may be in any table. */
    public record Unseen(String why) implements Read {}

    /** An entry of a cache that ignores some changes. */
    public record OldOnPurpose() implements Read {}

    /**
     * Where a connection leads.
     *
     * @param server null if it is not known to be MySQL or MariaDB
     */
    public record Place(@Nullable String server, String schema) {}

    private final @Nullable LoadReads outer;
    private final Collection<Key> keys;
    private final boolean isHidden;

    @GuardedBy("this")
    private final List<Read> reads = new ArrayList<>();

    @GuardedBy("this")
    private @Nullable CompletableFuture<TablesRead> resolved;

    /**
     * @param keys those that it loads
     * @param isHidden whether the loader may read on other threads, with no filter to say what
     */
    public LoadReads(@Nullable LoadReads outer, Collection<Key> keys, boolean isHidden) {
        this.outer = outer;
        this.keys = keys;
        this.isHidden = isHidden;
    }

    /** Those of the load that this thread runs, if any. */
    public static @Nullable LoadReads current() {
        return CURRENT.get();
    }

    /** Returns the previous ones, which the caller must put back. */
    public static @Nullable LoadReads replace(@Nullable LoadReads reads) {
        LoadReads previous = CURRENT.get();
        CURRENT.set(reads);
        return previous;
    }

    public void add(Read read) {
        synchronized (this) {
            if (reads.size() <= MAX_READS) {
                reads.add(reads.size() < MAX_READS ? read : new Unseen("A load makes over " + MAX_READS + " reads."));
            }
        }
        if (outer != null) {
            outer.add(read);
        }
    }

    /** The loader is about to run. */
    public void begin() {
        if (isHidden) {
            add(
                    new Unseen(
                            "A loader gives a future, so what it reads cannot be seen. Give the cache a filter, or if it reads no table, set ignore-tables=*."));
        }
    }

    public synchronized boolean tookOldOnPurpose() {
        return reads.contains(new OldOnPurpose());
    }

    Collection<Key> keys() {
        return keys;
    }

    synchronized List<Read> reads() {
        return List.copyOf(reads);
    }

    /** The keys of a batch share one result. They come here one after another, from the thread that ran it. */
    CompletableFuture<TablesRead> resolveOnce(Supplier<CompletableFuture<TablesRead>> resolve) {
        synchronized (this) {
            if (resolved != null) {
                return resolved;
            }
        }
        CompletableFuture<TablesRead> own = resolve.get();
        synchronized (this) {
            resolved = own;
        }
        return own;
    }
}
