package io.bloomgate.sdk.internal.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.memory.MemoryBackend;
import io.bloomgate.sdk.internal.memory.MemoryStore;
import io.bloomgate.sdk.internal.model.CacheSettings;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.runtime.EventCounts;
import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** The real read path on one thread, over the in-memory store. A test can delay or fail any script's reply. */
public final class ManualReader implements ReaderPort {
    public static final Layout FILTER = new Layout("posts");

    static final Duration MAX_STALENESS = Duration.ofSeconds(10);
    public static final String UNDECODABLE = "another codec's";
    static final Duration DEADLINE = Duration.ofSeconds(5);

    public final ManualTimers timers = new ManualTimers();
    public final List<Message> published = new ArrayList<>();
    public final EventCounts stats = new EventCounts();
    public final SdkCore core;

    private final MemoryStore store = new MemoryStore(timers::nanos);
    private final MemoryBackend backend = new MemoryBackend(store, timers);
    private final Map<Script, CompletableFuture<?>> nextReplyWaitsFor = new EnumMap<>(Script.class);
    private final Map<Script, Supplier<CompletableFuture<Reply>>> ownReplies = new EnumMap<>(Script.class);

    /** While it is not, no fence is answered and the feed is silent. */
    public boolean daemonIsUp = true;

    public ManualReader() {
        store.keep(FILTER);
        core = new SdkCore(
                this,
                timers,
                new Random(1),
                1,
                new ProcessSettings(FILTER.prefix(), 32, 100, 1000, Duration.ofMillis(100), 0, 1 << 20),
                true);
    }

    public ReadPath cache(String name, Duration toleratedLag) {
        return core.newPath(
                new CacheSettings(
                        FILTER.prefix(),
                        name,
                        FILTER,
                        List.of(KeyForm.INTEGER),
                        "",
                        Duration.ofMinutes(5),
                        DEADLINE,
                        toleratedLag,
                        MAX_STALENESS,
                        Set.of()),
                stats,
                value -> !new String(value.bytes(), UTF_8).equals(UNDECODABLE));
    }

    public static Key key(long id) {
        return Key.of(IntegerKey.encode(id));
    }

    /** {@code "[]"} stands for an empty collection. */
    public Optional<Value> row(String text) {
        return Optional.of(Value.loaded(text.getBytes(UTF_8), Duration.ofHours(1), timers.nanos(), text.equals("[]")));
    }

    /** What the daemon does for an insert. */
    public void addToFilter(long id) {
        store.touch(FILTER, KeyHash.of(IntegerKey.encode(id)), true);
    }

    public void hear(Message message) {
        backend.deliver(FILTER.feed(), message);
    }

    public CompletableFuture<Optional<String>> get(ReadPath cache, long id, LoadTask load) {
        return get(cache, id, load, false);
    }

    CompletableFuture<Optional<String>> get(ReadPath cache, long id, LoadTask load, boolean fresh) {
        Slot slot = cache.entries().slot(key(id));
        Optional<Value> atOnce = fresh ? null : cache.answerAtOnce(slot);
        return (atOnce == null
                        ? cache.get(
                                        slot,
                                        load,
                                        timers.nanos() + DEADLINE.toNanos(),
                                        Value.UNLABELLED,
                                        cache.policy().begin(fresh))
                                .resultByDeadline()
                        : CompletableFuture.completedFuture(atOnce))
                .thenApply(found -> found.map(value -> new String(value.bytes(), UTF_8)));
    }

    /** Lets time pass until the call has ended. */
    public <T> T await(CompletableFuture<T> call) {
        while (!call.isDone()) {
            timers.pass(Duration.ofMillis(1));
        }
        return call.join();
    }

    /** The script's next call runs at once, and its reply arrives when the result is completed. */
    public CompletableFuture<?> delayNextReply(Script script) {
        CompletableFuture<?> release = new CompletableFuture<>();
        nextReplyWaitsFor.put(script, release);
        return release;
    }

    /** The script's next call times out, without having run. */
    public void failNext(Script script) {
        delayNextReply(script).completeExceptionally(new TimeoutException());
    }

    /** Stands in for a script that the in-memory store lacks. */
    public void answer(Script script, Supplier<CompletableFuture<Reply>> reply) {
        ownReplies.put(script, reply);
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        if (ownReplies.containsKey(call.script())) {
            return ownReplies.get(call.script()).get();
        }
        CompletableFuture<?> release = nextReplyWaitsFor.remove(call.script());
        CompletableFuture<Reply> reply =
                release != null && release.isCompletedExceptionally() ? new CompletableFuture<>() : backend.run(call);
        return release == null ? reply : release.thenCompose(released -> reply);
    }

    @Override
    public CompletableFuture<Reply> fields(String key, byte[] first, byte[] second) {
        return backend.fields(key, first, second);
    }

    @Override
    public void publish(String channel, Message message) {
        published.add(message);
        if (daemonIsUp) {
            backend.publish(channel, message);
        }
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {
        backend.listen(channel, message -> {
            if (daemonIsUp) {
                listener.accept(message);
            }
        });
    }
}
