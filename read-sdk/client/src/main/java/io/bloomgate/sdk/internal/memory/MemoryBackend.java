package io.bloomgate.sdk.internal.memory;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Mode;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import io.bloomgate.sdk.internal.redis.Backend;
import io.bloomgate.sdk.internal.runtime.Timers;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** Connects one process to a {@link MemoryStore}, and plays its daemon: it answers fences and sends heartbeats. */
public final class MemoryBackend implements Backend, MemoryStore.Subscriber {
    private static final Duration HEARTBEAT = Duration.ofSeconds(1);
    private static final List<Stamp> STAMPS = Collections.nCopies(Layout.PARTITIONS, MemoryStore.STAMP);

    private final MemoryStore store;
    private final Timers timers;
    private final Map<String, Consumer<Message>> listeners = new ConcurrentHashMap<>();
    private volatile boolean closed;

    @GuardedBy("this")
    private long beats;

    public MemoryBackend(MemoryStore store, Timers timers) {
        this.store = store;
        this.timers = timers;
        store.subscribe(this);
        keepBeating();
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        return CompletableFuture.completedFuture(store.run(call));
    }

    @Override
    public CompletableFuture<Reply> fields(String key, byte[] first, byte[] second) {
        throw new UnsupportedOperationException("The store names no era, so every read is a script.");
    }

    @Override
    public void publish(String channel, Message message) {
        if (message instanceof Message.Ask ask) {
            store.forEachFilter(filter -> {
                if (filter.asks().equals(channel)) {
                    deliver(filter.feed(), new Message.Answer(STAMPS, List.of(ask.nonce())));
                }
            });
        }
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {
        listeners.put(channel, listener);
        beat();
    }

    @Override
    public void deliver(String channel, Message message) {
        listeners.getOrDefault(channel, unheard -> {}).accept(message);
    }

    private void keepBeating() {
        beat();
        timers.after(HEARTBEAT, this::keepBeating);
    }

    /** These steps have no shape, so the reader copies no filter, and every "absent" comes from the store. */
    @Override
    public synchronized void beat() {
        Stamp stamp = new Stamp(MemoryStore.STAMP.epoch(), ++beats);
        List<Step> steps = IntStream.range(0, Layout.PARTITIONS)
                .mapToObj(partition -> new Step(partition, 0, stamp, null, false, List.of(), List.of(), 0))
                .toList();
        store.forEachFilter(filter -> {
            deliver(filter.feed(), new Message.Changes("", Mode.ENFORCE, steps));
            if (store.hasReplica(filter)) {
                deliver(filter.feed(), new Message.Settled(stamp.epoch(), 1, 1, 0, true, false));
            }
        });
        deliver(
                Layout.rounds(Layout.DEFAULT_PREFIX),
                new Round(MemoryStore.MARKS_ID, MemoryStore.MARK, false, stamp.epoch(), beats, Map.of()));
    }

    @Override
    public CompletableFuture<?> deleteMatching(String pattern) {
        store.deleteMatching(Pattern.compile(pattern.replace(".", "\\.")));
        return CompletableFuture.completedFuture(null);
    }

    @Override
    public boolean isConnected() {
        return !closed;
    }

    @Override
    public boolean isShared() {
        return false;
    }

    @Override
    public void close() {
        closed = true;
        store.unsubscribe(this);
    }
}
