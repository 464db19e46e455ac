package io.bloomgate.daemon.filter;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One filter's bits, whether they can be trusted, and how far into the binlog they reach. It lives as long as the
 * daemon, whether that leads or stands by. The stream feeds it, a rebuild or a copy from Redis replaces its generation,
 * and a leader attaches a {@link Listener} that writes it to Redis.
 *
 * <p>It keeps one rule: the generation that serves holds the key of every row that was committed up to the checkpoint.
 * Whatever could break that withdraws trust, which leaves no generation serving.
 *
 * <p>Each database server is a {@link Source}, with a checkpoint of its own. If only some of them may have added keys
 * unseen, the bits are kept and fed all the same, so that a scan of those servers alone can mend them.
 */
public final class FilterState {
    /**
     * What Redis should hold.
     *
     * @param trust counts the withdrawals of trust. Bits that were built before the last one are only a hint.
     */
    public record Bits(@Nullable Generation serving, long trust, KeyEncoding encoding) {}

    /** Hears of each change, in order and under this object's lock. It must not block, or call back. */
    public interface Listener {
        void bitsChanged(Bits bits);

        /** Nothing serves any more. Whatever added keys unseen may have changed cached rows too. */
        void trustWithdrawn(Bits bits);

        /** A row with this key has changed. If the key may be new, the generation that serves has it already. */
        void touched(KeyHash key, boolean mayBeNew);

        /** Rows have changed, and which is not known. */
        void voidEntries();

        /** While the filter is uncertain, its bits may lack keys from beyond the checkpoint, and no fence may pass. */
        void certaintyChanged(boolean isCertain);

        /** It has heard of every change up to here; null while there is no such place. */
        void reached(@Nullable Checkpoints checkpoints);
    }

    @GuardedBy("this")
    private @Nullable Generation serving;

    @GuardedBy("this")
    private @Nullable Generation building;

    @GuardedBy("this")
    private long trust;

    @GuardedBy("this")
    private KeyEncoding encoding = KeyEncoding.EXACT;

    /** Of the generations. A copy from Redis brings its own, before the tables have been inspected. */
    @GuardedBy("this")
    private String encodingId = encoding.id();

    /** Bits that lack keys only of the sources that are marked so. They do not serve. */
    @GuardedBy("this")
    private @Nullable Generation mendable;

    @GuardedBy("this")
    private @Nullable Listener listener;

    private final List<Source> sources;

    /**
     * A generation that is being built on the bits of an earlier one, and the servers whose tables it must be given.
     */
    public record Mending(Generation generation, List<Integer> servers) {}

    public FilterState(int servers) {
        sources = Stream.generate(Source::new).limit(servers).toList();
    }

    public Source source(int server) {
        return sources.get(server);
    }

    public synchronized Optional<Generation> serving() {
        return Optional.ofNullable(serving);
    }

    public synchronized Optional<String> uncertainty() {
        return sources.stream()
                .map(source -> source.uncertainty)
                .filter(Objects::nonNull)
                .findFirst();
    }

    public synchronized void attach(Listener next) {
        listener = next;
        next.certaintyChanged(uncertainty().isEmpty());
        tellOfBits();
        tellOfCheckpoint();
    }

    /** Also gives up a rebuild, which only a leader runs. */
    public synchronized void detach() {
        listener = null;
        building = null;
    }

    /** Keys may have been added unseen. Nothing serves until a rebuild that begins after this, or a copy from Redis. */
    public synchronized void withdrawTrust() {
        building = null;
        distrustServing();
    }

    /** The generation that serves lacks keys. The one that is being built may yet replace it. */
    public synchronized void distrustServing() {
        distrust(sources);
    }

    @GuardedBy("this")
    private void distrust(List<Source> causes) {
        mendable = serving == null ? mendable : serving;
        causes.forEach(Source::markAsLacking);
        if (sources.stream().allMatch(source -> source.isLacking)) {
            mendable = null;
        }
        trust++;
        serving = null;
        if (listener != null) {
            listener.trustWithdrawn(new Bits(null, trust, encoding));
        }
    }

    /** Has the next rebuild scan every server. */
    public synchronized void forgetMendable() {
        mendable = null;
    }

    /** Like {@link #beginBuilding}, if there are bits that a scan of some servers can mend. */
    public synchronized Optional<Mending> beginMending(long id) {
        if (mendable == null) {
            return Optional.empty();
        }
        building = mendable.successor(id);
        return Optional.of(new Mending(
                building,
                IntStream.range(0, sources.size())
                        .filter(server -> sources.get(server).isLacking)
                        .boxed()
                        .toList()));
    }

    /** From now on the stream's keys also go to this generation, so its scan must begin after this call. */
    public synchronized void beginBuilding(Generation generation) {
        building = generation;
    }

    public synchronized boolean isBuilding(Generation generation) {
        return generation.equals(building);
    }

    public synchronized void abandon(Generation generation) {
        if (isBuilding(generation)) {
            building = null;
        }
    }

    /** Switches to a scanned generation, unless trust was withdrawn since it was begun. */
    public synchronized boolean promote(Generation generation) {
        if (!isBuilding(generation)) {
            return false;
        }
        serve(generation);
        tellOfBits();
        return true;
    }

    @GuardedBy("this")
    private void serve(Generation generation) {
        serving = generation;
        building = null;
        mendable = null;
        sources.forEach(source -> source.isLacking = false);
    }

    /** Serves a generation that holds every key up to those checkpoints. The streams must be opened anew. */
    public synchronized void adopt(Generation copy, String copyEncodingId, Checkpoints at) {
        serve(copy);
        encodingId = copyEncodingId;
        for (int server = 0; server < sources.size(); server++) {
            Source source = sources.get(server);
            source.input = null;
            source.checkpoint = at.byServer().get(server);
            source.awaitsFirstInput = true;
        }
    }

    /**
     * Has the next streams repeat all changes since those checkpoints, for a listener that has yet to hear of them.
     *
     * @param from null if no change need be repeated
     */
    public synchronized void replayFrom(@Nullable Checkpoints from) {
        building = null;
        mendable = null;
        for (int server = 0; server < sources.size(); server++) {
            Source source = sources.get(server);
            Checkpoint own = source.checkpoint;
            Checkpoint wanted = from == null ? null : from.byServer().get(server);
            source.input = null;
            if (serving == null
                    || (wanted != null
                            && own != null
                            && (wanted.isBefore(own) || !wanted.server().equals(own.server())))) {
                source.checkpoint = wanted;
            }
        }
    }

    /** Adds a key that a reader has found, although the binlog lacks it. */
    public synchronized void addUnlogged(KeyHash key) {
        apply(key, true);
    }

    @GuardedBy("this")
    private void apply(KeyHash key, boolean mayBeNew) {
        if (mayBeNew && serving != null) {
            serving.add(key);
        }
        if (mayBeNew && mendable != null) {
            mendable.add(key);
        }
        if (mayBeNew && building != null) {
            building.add(key);
        }
        if (listener != null) {
            listener.touched(key, mayBeNew);
        }
    }

    @GuardedBy("this")
    private void tellOfBits() {
        if (listener != null) {
            listener.bitsChanged(new Bits(serving, trust, encoding));
        }
    }

    @GuardedBy("this")
    private void tellOfCheckpoint() {
        if (listener == null) {
            return;
        }
        List<Checkpoint> each = new ArrayList<>(sources.size());
        for (Source source : sources) {
            if (source.checkpoint != null && source.checkpoint.namesItsFile() && !source.isRefused) {
                each.add(source.checkpoint);
            }
        }
        listener.reached(each.size() == sources.size() ? new Checkpoints(each) : null);
    }

    /** One database server's part. The filter's lock guards its fields. */
    public final class Source {
        private @Nullable Checkpoint checkpoint;

        /** Whether a copy has been adopted, and no stream opened since. */
        private boolean awaitsFirstInput;

        /** The binlog's end when a copy was adopted. Up to there, no daemon need have seen the server's settings. */
        private @Nullable Checkpoint unwatchedUntil;

        /** While the tables are refused, changes go unheeded. No later leader may keep the entries by a checkpoint. */
        private boolean isRefused;

        /** Whether it may have added keys unseen since a generation last served. */
        private boolean isLacking;

        /** Why the stream cannot say yet whether it has missed keys. The checkpoint stays behind meanwhile. */
        private @Nullable String uncertainty;

        private @Nullable Input input;

        private Source() {}

        /** From where the stream must go on. Empty if it may begin anywhere, since nothing is trusted. */
        public Optional<Checkpoint> checkpoint() {
            synchronized (FilterState.this) {
                return Optional.ofNullable(checkpoint);
            }
        }

        /**
         * The tables can be followed. Returns false, having withdrawn trust, if the bits were hashed another way.
         *
         * @param next how keys are hashed from now on; null if this server has none of the tables
         */
        public boolean accept(@Nullable KeyEncoding next) {
            synchronized (FilterState.this) {
                boolean fits = next == null
                        || next.id().equals(encodingId)
                        || (serving == null && building == null && mendable == null);
                if (next != null) {
                    encoding = next;
                    encodingId = next.id();
                }
                if (isRefused && listener != null) {
                    listener.voidEntries();
                }
                isRefused = false;
                tellOfCheckpoint();
                if (fits) {
                    tellOfBits();
                } else {
                    FilterState.this.withdrawTrust();
                }
                return fits;
            }
        }

        /** This server may have added keys unseen. Nothing serves until a rebuild that begins after this. */
        public void withdrawTrust() {
            synchronized (FilterState.this) {
                building = null;
                distrust(List.of(this));
            }
        }

        private void markAsLacking() {
            isLacking = true;
            awaitsFirstInput = false;
            unwatchedUntil = null;
        }

        /** The tables cannot be followed, until they are {@linkplain #accept accepted}. */
        public void refuse() {
            synchronized (FilterState.this) {
                isRefused = true;
                tellOfCheckpoint();
                withdrawTrust();
            }
        }

        /** The binlog does not go on from the checkpoint. */
        public void loseCheckpoint() {
            synchronized (FilterState.this) {
                input = null;
                checkpoint = null;
                tellOfCheckpoint();
                withdrawTrust();
            }
        }

        /**
         * Gives one binlog connection its way in, and shuts out the last one. The stream must start at the checkpoint
         * or before.
         *
         * @param end of the binlog, read before this call. It becomes the checkpoint if there is none.
         */
        public Input openInput(Checkpoint end) {
            synchronized (FilterState.this) {
                if (checkpoint == null) {
                    checkpoint = end;
                }
                if (awaitsFirstInput) {
                    awaitsFirstInput = false;
                    unwatchedUntil = end;
                }
                input = new Input(this, checkpoint);
                return input;
            }
        }

        /** What a connection that has ended still delivers is dropped, and the next one repeats it. */
        public void closeInput() {
            synchronized (FilterState.this) {
                input = null;
            }
        }
    }

    /**
     * One binlog connection's changes. Filters share a stream, which starts at the earliest of their checkpoints. So
     * changes are passed over until the stream has come to this filter's.
     */
    public final class Input {
        /** Null once the stream has come to it. */
        @GuardedBy("FilterState.this")
        private @Nullable Checkpoint awaited;

        private final Source source;

        private Input(Source source, Checkpoint awaited) {
            this.source = source;
            this.awaited = awaited;
        }

        public boolean isOpen() {
            synchronized (FilterState.this) {
                return equals(source.input);
            }
        }

        /** {@code reason}: null once the stream is certain again. */
        public void setUncertainty(@Nullable String reason) {
            synchronized (FilterState.this) {
                if (isOpen()) {
                    source.uncertainty = reason;
                    if (listener != null) {
                        listener.certaintyChanged(uncertainty().isEmpty());
                    }
                }
            }
        }

        /** Whether what the stream brings now is news to this filter. */
        public boolean isLive() {
            synchronized (FilterState.this) {
                return equals(source.input) && awaited == null;
            }
        }

        /** Whether the stream replays a time from before this daemon had the bits that serve. */
        public boolean isCatchingUpACopy() {
            synchronized (FilterState.this) {
                return isLive()
                        && source.checkpoint != null
                        && source.unwatchedUntil != null
                        && source.checkpoint.isBefore(source.unwatchedUntil);
            }
        }

        /**
         * Before the key is {@linkplain #touch touched}, so that a generation which misses that finds it here. Null if
         * it is not known.
         */
        public void noteKeySinceScan(KeysSinceScan.@Nullable Row row) {
            synchronized (FilterState.this) {
                if (isLive() && serving != null) {
                    serving.keysSinceScan().add(row);
                }
                if (isLive() && building != null) {
                    building.keysSinceScan().add(row);
                }
            }
        }

        public void touch(KeyHash key, boolean mayBeNew) {
            synchronized (FilterState.this) {
                if (isLive()) {
                    apply(key, mayBeNew);
                }
            }
        }

        /** Rows have changed, and which is not known. No key is new. */
        public void voidEntries() {
            synchronized (FilterState.this) {
                if (isLive() && listener != null) {
                    listener.voidEntries();
                }
            }
        }

        /**
         * Every change up to here has been handed over. Returns false, having withdrawn trust, if the stream has gone
         * past this filter's checkpoint without meeting it: that was of a binlog which has since been reset.
         */
        public boolean reach(Checkpoint next) {
            synchronized (FilterState.this) {
                if (!equals(source.input) || (awaited != null && next.isBefore(awaited))) {
                    return true;
                }
                boolean continues = awaited == null || awaited.isSamePlaceAs(next);
                if (!continues) {
                    source.withdrawTrust();
                }
                awaited = null;
                source.checkpoint = next;
                tellOfCheckpoint();
                return continues;
            }
        }
    }
}
