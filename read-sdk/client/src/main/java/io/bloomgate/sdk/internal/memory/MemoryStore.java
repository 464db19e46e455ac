package io.bloomgate.sdk.internal.memory;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.common.base.Joiner;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.model.ValueLabel;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArraySet;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The reader's Lua scripts in Java; the head of each script describes its arguments. Nothing lags or is lost here, so
 * every partition always has the same stamp, and every fence confirms it. Bytes are kept as ISO 8859-1 strings.
 */
public final class MemoryStore {
    static final Stamp STAMP = new Stamp(1, 1);

    /** Each write has taken effect when the filter has been told, so no announcement needs to raise this. */
    static final long MARK = 1;

    static final long MARKS_ID = 1;

    private static final int ARGUMENTS_FOR_A_REPLICA = 13;

    private final LongSupplier nanos;
    private final Set<Layout> withReplicas = new CopyOnWriteArraySet<>();
    private final Set<Subscriber> subscribers = new CopyOnWriteArraySet<>();
    private final Set<Layout> filters = new CopyOnWriteArraySet<>();

    @GuardedBy("this")
    private final Set<String> keptStates = new HashSet<>();

    @GuardedBy("this")
    private final Set<String> insertedRows = new HashSet<>();

    @GuardedBy("this")
    private final Table<String, String, Entry> entries = HashBasedTable.create();

    @GuardedBy("this")
    private final Table<String, String, Holder> leases = HashBasedTable.create();

    /** A process that listens to the store. */
    interface Subscriber {
        void deliver(String channel, Message message);

        /** Sends the process a heartbeat for each filter. */
        void beat();
    }

    /** A cached "not found" has no payload. */
    private record Entry(@Nullable String payload, String label, long due, long expires) {}

    private record Holder(String token, long ends) {}

    private record Invocation(List<String> keys, List<String> arguments) {
        String row() {
            return keys.get(0);
        }

        String slot() {
            return arguments.get(0);
        }

        /** The argument of this number, counted from 1 as in Lua. */
        String argv(int number) {
            return arguments.get(number - 1);
        }

        long millis(int number) {
            return Long.parseLong(argv(number));
        }

        boolean hasFilter() {
            return keys.size() > 1;
        }
    }

    public MemoryStore(LongSupplier nanos) {
        this.nanos = nanos;
    }

    void subscribe(Subscriber subscriber) {
        subscribers.add(subscriber);
    }

    void unsubscribe(Subscriber subscriber) {
        subscribers.remove(subscriber);
    }

    void forEachFilter(Consumer<Layout> action) {
        filters.forEach(action);
    }

    public void keep(Layout filter) {
        synchronized (this) {
            keptStates.addAll(IntStream.range(0, Layout.PARTITIONS)
                    .mapToObj(filter::state)
                    .toList());
        }
        filters.add(filter);
        subscribers.forEach(Subscriber::beat);
    }

    public void listReplica(Layout filter) {
        withReplicas.add(filter);
        subscribers.forEach(Subscriber::beat);
    }

    boolean hasReplica(Layout filter) {
        return withReplicas.contains(filter);
    }

    public void touch(Layout filter, KeyHash key, boolean isNew) {
        String row = filter.row(key);
        synchronized (this) {
            if (isNew) {
                insertedRows.add(row);
            }
            entries.row(row).clear();
            leases.row(row).clear();
        }
        broadcast(filter.feed(), new Message.Invalidated(key));
    }

    Reply run(ScriptCall script) {
        Invocation call = new Invocation(texts(script.keys()), texts(script.arguments()));
        return switch (script.script()) {
            case READ -> read(call);
            case ACQUIRE -> acquire(call);
            case RENEW -> renew(call);
            case STORE -> store(call);
            case PUT -> put(call);
            case INVALIDATE -> invalidate(call);
            case OUTDATE -> outdate(call);
            case MARK -> reply("ok", MARKS_ID, MARK, "", 0, call.argv(6).equals("hold") ? "1" : "");
            // No history is kept, so nothing from a snapshot is stored.
            case UNCHANGED -> reply("changed");
            default -> throw new UnsupportedOperationException(script.script() + " is not needed in memory.");
        };
    }

    private synchronized Reply read(Invocation call) {
        Entry entry = liveEntry(call);
        if (entry != null && entry.payload() != null && !passesOver(entry, call)) {
            return value(entry, call);
        }
        if (hasNoDaemon(call)) {
            return reply("unkept");
        }
        if (call.hasFilter() && !insertedRows.contains(call.row())) {
            return reply("denied", Long.toHexString(STAMP.epoch()), STAMP.counter(), "");
        }
        return entry != null && entry.payload() == null
                ? reply(
                        "marker",
                        Long.toHexString(STAMP.epoch()),
                        STAMP.counter(),
                        "",
                        entry.label(),
                        entry.due() - now())
                : reply("maybe");
    }

    private synchronized Reply acquire(Invocation call) {
        Entry entry = liveEntry(call);
        if (entry != null && entry.payload() != null && !passesOver(entry, call)) {
            return value(entry, call);
        }
        if (entry != null && entry.payload() == null && call.argv(4).isEmpty()) {
            return reply("marker");
        }
        Holder holder = leases.get(call.row(), call.slot());
        if (holder != null && !holder.token().equals(call.argv(5)) && holder.ends() > now()) {
            return reply("busy");
        }
        leases.put(call.row(), call.slot(), new Holder(call.argv(5), now() + call.millis(6)));
        String status = hasNoDaemon(call)
                ? ValueLabel.UNSETTLED
                : call.arguments().size() >= ARGUMENTS_FOR_A_REPLICA ? ValueLabel.FROM_REPLICA : "settled";
        // Nothing here tests an era. The token in its place keeps labels apart while the clock stands still.
        return reply(
                "leased",
                Joiner.on(' ').join(now(), status, call.argv(5), hasNoDaemon(call) ? "none" : call.argv(5), 0));
    }

    private synchronized Reply renew(Invocation call) {
        Holder holder = ownLease(call);
        if (holder == null) {
            return reply("lost");
        }
        leases.put(call.row(), call.slot(), new Holder(holder.token(), now() + call.millis(3)));
        return reply("ok");
    }

    private synchronized Reply store(Invocation call) {
        if (ownLease(call) == null) {
            return reply("lost");
        }
        leases.remove(call.row(), call.slot());
        String kind = call.argv(3);
        if (kind.equals("value") || kind.equals("marker")) {
            String payload = kind.equals("value") ? call.argv(6) : null;
            String label = call.argv(4);
            entries.put(
                    call.row(),
                    call.slot(),
                    new Entry(payload, label, new ValueLabel(label).due(), now() + call.millis(5)));
        } else if (!kind.equals("failed")) {
            entries.remove(call.row(), call.slot());
        }
        return reply("ok", Long.toHexString(STAMP.epoch()), STAMP.counter());
    }

    private synchronized Reply put(Invocation call) {
        Entry held = liveEntry(call);
        if (held != null && held.payload() != null && !call.argv(4).isEmpty()) {
            return value(held, call);
        }
        entries.row(call.row()).clear();
        leases.row(call.row()).clear();
        long expires = now() + call.millis(2);
        String label = Joiner.on(' ').join("value", "-", expires, expires, "settled", now());
        entries.put(call.row(), call.slot(), new Entry(call.argv(3), label, expires, expires));
        return reply("ok");
    }

    private Reply invalidate(Invocation call) {
        synchronized (this) {
            entries.row(call.row()).keySet().removeIf(slot -> slot.startsWith(call.argv(1)));
            leases.row(call.row()).keySet().removeIf(slot -> slot.startsWith(call.argv(1)));
        }
        if (call.hasFilter()) {
            Message.decode(call.argv(4).getBytes(ISO_8859_1)).ifPresent(message -> broadcast(call.argv(3), message));
        }
        return reply("ok");
    }

    private Reply outdate(Invocation call) {
        if (call.hasFilter()) {
            synchronized (this) {
                for (Table<String, String, ?> table : List.of(entries, leases)) {
                    table.rowMap().keySet().stream()
                            .filter(row -> row.startsWith(call.keys().get(1)))
                            .toList()
                            .forEach(row -> table.row(row)
                                    .keySet()
                                    .removeIf(slot -> slot.startsWith(Slot.fieldPrefix(call.argv(1)))));
                }
            }
        }
        if (call.arguments().size() > 2) {
            broadcast(call.argv(3), new Message.Forget());
        }
        return reply("ok");
    }

    synchronized void deleteMatching(Pattern rows) {
        entries.rowKeySet().removeIf(rows.asMatchPredicate());
        leases.rowKeySet().removeIf(rows.asMatchPredicate());
    }

    private void broadcast(String channel, Message message) {
        subscribers.forEach(subscriber -> subscriber.deliver(channel, message));
    }

    @GuardedBy("this")
    private @Nullable Entry liveEntry(Invocation call) {
        Entry entry = entries.get(call.row(), call.slot());
        return entry != null && entry.expires() > now() ? entry : null;
    }

    @GuardedBy("this")
    private @Nullable Holder ownLease(Invocation call) {
        Holder holder = leases.get(call.row(), call.slot());
        return holder != null && holder.token().equals(call.argv(2)) ? holder : null;
    }

    @GuardedBy("this")
    private boolean hasNoDaemon(Invocation call) {
        return call.hasFilter() && !keptStates.contains(call.keys().get(1));
    }

    private static boolean passesOver(Entry entry, Invocation call) {
        return call.argv(3).equals(entry.label()) || call.argv(3).equals(Value.ANY_LABEL);
    }

    @GuardedBy("this")
    private Reply value(Entry entry, Invocation call) {
        String epoch = hasNoDaemon(call) ? "" : Long.toHexString(STAMP.epoch());
        return reply("value", entry.label(), entry.payload(), entry.due() - now(), epoch, STAMP.counter());
    }

    private static Reply reply(@Nullable Object... parts) {
        return new Reply(Arrays.stream(parts)
                .map(part -> String.valueOf(part).getBytes(ISO_8859_1))
                .toList());
    }

    private static List<String> texts(List<byte[]> parts) {
        return parts.stream().map(part -> new String(part, ISO_8859_1)).toList();
    }

    private long now() {
        return NANOSECONDS.toMillis(nanos.getAsLong());
    }
}
