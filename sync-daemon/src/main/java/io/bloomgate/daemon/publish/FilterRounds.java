package io.bloomgate.daemon.publish;

import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.format.Round;
import io.bloomgate.format.Stamp;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** One filter's part in the {@link Rounds}: its fence for a mark, and what readers have been told. It has no lock. */
final class FilterRounds {
    private final Publisher publisher;

    private long mark;

    /** The floors that the fence for {@link #mark} gives; none if it fails. */
    private CompletableFuture<Map<Integer, Stamp>> fence = CompletableFuture.completedFuture(Map.of());

    private Map<Integer, Stamp> told = Map.of();

    FilterRounds(Publisher publisher) {
        this.publisher = publisher;
    }

    String name() {
        return publisher.storage().layout().filter();
    }

    /** Begins a fence for the mark, unless one has passed for it, or an earlier one is still under way. */
    Optional<CompletableFuture<?>> begin(long nextMark, Supplier<CompletableFuture<List<BinlogPosition>>> catchUp) {
        if (!fence.isDone() || (mark == nextMark && confirmsAll(fence.join()))) {
            return Optional.empty();
        }
        mark = nextMark;
        fence = catchUp.get()
                .thenCompose(publisher::acknowledgedWithEvictions)
                .thenApply(publisher::floorsOf)
                .exceptionally(failure -> Map.of());
        return Optional.of(fence);
    }

    private static boolean confirmsAll(Map<Integer, Stamp> floors) {
        return !floors.isEmpty() && !floors.containsValue(Stamp.NONE);
    }

    /** What to tell readers in the round for this mark. */
    Round.Filter report(long roundMark) {
        if (mark != roundMark || !fence.isDone()) {
            return new Round.Filter(Round.Outcome.LATE, Map.of());
        }
        Map<Integer, Stamp> floors = fence.join();
        if (floors.values().stream().allMatch(Stamp.NONE::equals)) {
            return new Round.Filter(Round.Outcome.FAILED, Map.of());
        }
        // An unconfirmed partition is named each time, since a reader's own fence may have confirmed it in between.
        Map<Integer, Stamp> news = new TreeMap<>(floors);
        news.entrySet()
                .removeIf(floor ->
                        !floor.getValue().equals(Stamp.NONE) && floor.getValue().equals(told.get(floor.getKey())));
        told = floors;
        return new Round.Filter(Round.Outcome.PASSED, news);
    }
}
