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
 * <p>It keeps one rule: the serving generation holds the key of every row that was committed up to the checkpoint.
 * Whatever could break that withdraws trust, which leaves no generation serving.
 *
 * <p>Each database server is a {@link Source}, with a checkpoint of its own. If keys may have been missed on only some
 * servers, the bits are kept and updated, so that a partial rebuild can scan just those servers.
 */
public final class FilterState {
    /**
     * What Redis should hold.
     *
     * @param trust how often trust has been withdrawn. Bits uploaded under an earlier count may lack keys.
     */
    public record Bits(@Nullable Generation serving, long trust, KeyEncoding encoding) {}

    /** Is told of each change, in order and under the filter's lock. It must not block, or call back. */
    public interface Listener {
        void bitsChanged(Bits bits);

        /** No generation serves any more. Whatever made the filter miss keys may have changed cached rows too. */
        void trustWithdrawn(Bits bits);

        /** Rows with these keys have changed. A key that may be new has already been added to the bits. */
        void touched(List<ChangedKey> keys);

        /** Unknown rows have changed, so all cached entries must go. */
        void clearEntries();

        /** While the filter is uncertain, its bits may lack keys from beyond the checkpoint, and no fence may pass. */
        void certaintyChanged(boolean isCertain);

        /** The listener has been told of every change up to these checkpoints; null while a server has none. */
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

    /** The encoding that the bits were hashed with. For a copy from Redis, it is known before any inspection. */
    @GuardedBy("this")
    private String encodingId = encoding.id();

    /** Untrusted bits, kept for a partial rebuild. They lack keys only of the sources that are marked as lacking. */
    @GuardedBy("this")
    private @Nullable Generation partial;

    @GuardedBy("this")
    private @Nullable Listener listener;

    private final List<Source> sources;

    /** A generation that reuses earlier bits, and the servers that must be scanned to complete it. */
    public record PartialRebuild(Generation generation, List<Integer> servers) {}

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
        notifyOfBits();
        notifyOfCheckpoint();
    }

    /** Also gives up a rebuild, which only a leader runs. */
    public synchronized void detach() {
        listener = null;
        building = null;
    }

    /** Keys may have been missed. Nothing serves until a rebuild that begins after this, or a copy from Redis. */
    public synchronized void withdrawTrust() {
        building = null;
        distrustServing();
    }

    /** Stops trusting the serving generation, but lets a running rebuild go on. */
    public synchronized void distrustServing() {
        distrust(sources);
    }

    @GuardedBy("this")
    private void distrust(List<Source> causes) {
        partial = serving == null ? partial : serving;
        causes.forEach(Source::markAsLacking);
        if (sources.stream().allMatch(source -> source.isLacking)) {
            partial = null;
        }
        trust++;
        serving = null;
        if (listener != null) {
            listener.trustWithdrawn(new Bits(null, trust, encoding));
        }
    }

    /** Makes the next rebuild scan every server. */
    public synchronized void requireFullRebuild() {
        partial = null;
    }

    /** Like {@link #beginBuilding}, but reuses the old bits. Empty if every server must be scanned. */
    public synchronized Optional<PartialRebuild> beginPartialRebuild(long id) {
        if (partial == null) {
            return Optional.empty();
        }
        building = partial.successor(id);
        return Optional.of(new PartialRebuild(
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
        notifyOfBits();
        return true;
    }

    @GuardedBy("this")
    private void serve(Generation generation) {
        serving = generation;
        building = null;
        partial = null;
        sources.forEach(source -> source.isLacking = false);
    }

    /** Serves a copy from Redis, which holds every key up to these checkpoints. The streams must be reopened. */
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
     * Makes the next streams repeat all changes since these checkpoints, for a listener that has not seen them.
     *
     * @param from null if no change need be repeated
     */
    public synchronized void replayFrom(@Nullable Checkpoints from) {
        building = null;
        partial = null;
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
        apply(List.of(new ChangedKey(key, true, null)));
    }

    @GuardedBy("this")
    private void apply(List<ChangedKey> keys) {
        for (ChangedKey key : keys) {
            if (key.mayBeNew() && serving != null) {
                serving.add(key.hash());
            }
            if (key.mayBeNew() && partial != null) {
                partial.add(key.hash());
            }
            if (key.mayBeNew() && building != null) {
                building.add(key.hash());
            }
        }
        if (listener != null) {
            listener.touched(keys);
        }
    }

    @GuardedBy("this")
    private void notifyOfBits() {
        if (listener != null) {
            listener.bitsChanged(new Bits(serving, trust, encoding));
        }
    }

    @GuardedBy("this")
    private void notifyOfCheckpoint() {
        if (listener == null) {
            return;
        }
        List<Checkpoint> each = new ArrayList<>(sources.size());
        for (Source source : sources) {
            if (source.checkpoint != null && source.checkpoint.hasFileTime() && !source.isRefused) {
                each.add(source.checkpoint);
            }
        }
        listener.reached(each.size() == sources.size() ? new Checkpoints(each) : null);
    }

    /** The filter's state on one database server. The filter's lock guards its fields. */
    public final class Source {
        private @Nullable Checkpoint checkpoint;

        /** True if a copy from Redis has been adopted, and no stream opened since. */
        private boolean awaitsFirstInput;

        /** The binlog's end when a copy was adopted. Before it, the server may have run with no daemon watching. */
        private @Nullable Checkpoint endAtAdoption;

        /** True while the tables cannot be followed. Changes are ignored then, so no checkpoint may be stored. */
        private boolean isRefused;

        /** True if keys of this server may have been missed since a generation last served. */
        private boolean isLacking;

        /** Why the stream cannot say yet whether it has missed keys. The checkpoint stays behind meanwhile. */
        private @Nullable String uncertainty;

        private @Nullable Input input;

        private Source() {}

        /** Where the stream must resume. Empty if it may begin anywhere, since nothing is trusted. */
        public Optional<Checkpoint> checkpoint() {
            synchronized (FilterState.this) {
                return Optional.ofNullable(checkpoint);
            }
        }

        /**
         * Marks the tables as usable. Returns false, and withdraws trust, if the bits were hashed another way.
         *
         * @param next how keys are hashed from now on; null if this server has none of the tables
         */
        public boolean accept(@Nullable KeyEncoding next) {
            synchronized (FilterState.this) {
                boolean fits = next == null
                        || next.id().equals(encodingId)
                        || (serving == null && building == null && partial == null);
                if (next != null) {
                    encoding = next;
                    encodingId = next.id();
                }
                if (isRefused && listener != null) {
                    listener.clearEntries();
                }
                isRefused = false;
                notifyOfCheckpoint();
                if (fits) {
                    notifyOfBits();
                } else {
                    FilterState.this.withdrawTrust();
                }
                return fits;
            }
        }

        /** Keys of this server may have been missed. Nothing serves until a rebuild that begins after this. */
        public void withdrawTrust() {
            synchronized (FilterState.this) {
                building = null;
                distrust(List.of(this));
            }
        }

        private void markAsLacking() {
            isLacking = true;
            awaitsFirstInput = false;
            endAtAdoption = null;
        }

        /** Marks the tables as unusable, until they are {@linkplain #accept accepted}. */
        public void refuse() {
            synchronized (FilterState.this) {
                isRefused = true;
                notifyOfCheckpoint();
                withdrawTrust();
            }
        }

        /** Withdraws trust, because the binlog cannot be replayed from the checkpoint. */
        public void loseCheckpoint() {
            synchronized (FilterState.this) {
                input = null;
                checkpoint = null;
                notifyOfCheckpoint();
                withdrawTrust();
            }
        }

        /**
         * Opens the input for a new binlog connection, and closes the previous one. The stream must start at or before
         * the checkpoint.
         *
         * @param end the binlog's end, read before this call. It becomes the checkpoint if there is none.
         */
        public Input openInput(Checkpoint end) {
            synchronized (FilterState.this) {
                if (checkpoint == null) {
                    checkpoint = end;
                }
                if (awaitsFirstInput) {
                    awaitsFirstInput = false;
                    endAtAdoption = end;
                }
                input = new Input(this, checkpoint);
                return input;
            }
        }

        /** Later changes from the closed connection are dropped. The next connection repeats them. */
        public void closeInput() {
            synchronized (FilterState.this) {
                input = null;
            }
        }
    }

    /**
     * Takes one binlog connection's changes. Filters share a stream, which starts at the earliest of their checkpoints,
     * so changes are skipped until the stream has reached this filter's.
     */
    public final class Input {
        /** This filter's checkpoint; null once the stream has reached it. */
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

        /** True if this input is open, and the stream has reached this filter's checkpoint. */
        public boolean isLive() {
            synchronized (FilterState.this) {
                return equals(source.input) && awaited == null;
            }
        }

        /** True while the stream replays changes from before this daemon copied the bits from Redis. */
        public boolean isCatchingUpACopy() {
            synchronized (FilterState.this) {
                return isLive()
                        && source.checkpoint != null
                        && source.endAtAdoption != null
                        && source.checkpoint.isBefore(source.endAtAdoption);
            }
        }

        public void touch(List<ChangedKey> keys) {
            synchronized (FilterState.this) {
                if (!isLive()) {
                    return;
                }
                for (ChangedKey key : keys) {
                    if (key.mayBeNew() && serving != null) {
                        serving.keysSinceScan().add(key.stored());
                    }
                    if (key.mayBeNew() && building != null) {
                        building.keysSinceScan().add(key.stored());
                    }
                }
                apply(keys);
            }
        }

        /** Unknown rows have changed, but no key is new. */
        public void clearEntries() {
            synchronized (FilterState.this) {
                if (isLive() && listener != null) {
                    listener.clearEntries();
                }
            }
        }

        /**
         * Moves the checkpoint, once every change before it has been delivered. Returns false, and withdraws trust, if
         * the stream has passed this filter's checkpoint without meeting it, which means that the binlog was reset.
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
                notifyOfCheckpoint();
                return continues;
            }
        }
    }
}
