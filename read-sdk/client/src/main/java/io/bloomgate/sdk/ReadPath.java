package io.bloomgate.sdk;

import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentMap;
import org.jspecify.annotations.Nullable;

/** One cache, in bytes. It starts no thread and does no I/O of its own, so a simulation can drive it. */
final class ReadPath {
    final ReadContext context;
    final CacheSettings settings;
    final Entries entries;
    final @Nullable Fence fence;

    private final ConcurrentMap<Slot, Flight> flights = new ConcurrentHashMap<>();

    ReadPath(ReadContext context, CacheSettings settings) {
        this.context = context;
        this.settings = settings;
        this.entries = new Entries(context, settings);
        Layout filter = settings.filter();
        this.fence = filter == null ? null : context.fence(filter);
    }

    /**
     * Completes by the deadline.
     *
     * @param deadline in the nanoseconds of {@link Timers}
     * @param unreadableLabel of a cached value to treat as a miss, or {@link Value#UNLABELLED}
     */
    CompletableFuture<Optional<Value>> get(Key key, Load load, long deadline, String unreadableLabel) {
        return new Call(this, key, load, deadline, unreadableLabel).start();
    }

    /** Joins the key's flight, or starts one if the cap allows it. */
    CompletableFuture<Flight.Outcome> fly(Slot slot, Load load, Doubt doubt, String unreadableLabel) {
        Flight flight = flights.get(slot);
        boolean first = false;
        if (flight == null) {
            if (doubt == Doubt.UNCONFIRMED && !context.cap.allowsUnconfirmedLoad()) {
                return CompletableFuture.failedFuture(new OverloadException("The filter of cache '" + settings.name()
                        + "' cannot be confirmed, and keys that it denies have used up their share of loads."));
            }
            Flight fresh = new Flight(this, slot, load, doubt != Doubt.NONE);
            Flight other = flights.putIfAbsent(slot, fresh);
            first = other == null;
            flight = other == null ? fresh : other;
        }
        CompletableFuture<Flight.Outcome> outcome = flight.board(load, doubt != Doubt.NONE, unreadableLabel);
        if (first) {
            flight.start();
        }
        return outcome;
    }

    void remove(Slot slot, Flight flight) {
        flights.remove(slot, flight);
    }

    /** Tells the daemon of a row that its filter denied. The daemon checks whether the stream was merely behind. */
    void reportDrift(Key key) {
        Layout filter = settings.filter();
        if (filter != null && key.value().length <= Message.Drift.MAX_KEY_BYTES) {
            context.redis.publish(filter.asks(), new Message.Drift(entries.columnValue(key)));
        }
    }

    /** Why a key is loaded although Redis calls it absent. */
    enum Doubt {
        NONE,
        UNCONFIRMED,
        SPOT_CHECK
    }
}
