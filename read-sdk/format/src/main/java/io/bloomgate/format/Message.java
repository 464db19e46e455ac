package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import com.google.common.primitives.UnsignedBytes;
import java.io.IOException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What travels on the channels: the layout's version, a letter for the kind, then big-endian fields. */
@SuppressWarnings("ByteBufferBackingArray") // start() allocates each buffer whole.
public interface Message {
    byte[] encode();

    /** Empty for a message that this version does not understand. Receivers ignore those. */
    static Optional<Message> decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            if (in.get() != Layout.VERSION) {
                return Optional.empty();
            }
            return switch (in.get()) {
                case Ask.KIND -> Optional.of(Ask.read(in));
                case ShortAnswer.KIND -> Optional.of(ShortAnswer.read(in));
                case Settled.KIND ->
                    Optional.of(new Settled(
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.getLong(),
                            in.get() != 0,
                            in.hasRemaining() && in.get() != 0));
                case Answer.KIND -> Optional.of(Answer.read(in));
                case Changes.KIND -> Optional.of(Changes.read(in));
                case Invalidated.KIND -> Optional.of(new Invalidated(new KeyHash(in.getLong(), in.getLong())));
                case Forget.KIND -> Optional.of(new Forget());
                case Drift.KIND -> Optional.of(Drift.read(in));
                case Objection.KIND -> Optional.of(Objection.read(in));
                case Doubted.KIND -> Optional.of(Doubted.read(in));
                case Report.KIND -> Optional.of(Report.read(in));
                case Busy.KIND -> Optional.of(new Busy(in.getLong()));
                case GaveUp.KIND -> Optional.of(new GaveUp(in.getLong()));
                case Marked.KIND -> Optional.of(new Marked(Byte.toUnsignedInt(in.get())));
                case Round.KIND -> Optional.of(Round.read(in));
                case Confirmed.KIND -> Optional.of(new Confirmed(in.getLong(), in.getLong()));
                case Finished.KIND -> Optional.of(new Finished(in.getLong(), in.getLong()));
                case Question.KIND -> Optional.of(Question.read(Fields.rest(in)));
                case Reading.KIND -> Optional.of(Reading.read(Fields.rest(in)));
                case TablesReport.KIND -> Optional.of(TablesReport.read(Fields.rest(in)));
                case WrongValues.KIND ->
                    Optional.of(new WrongValues(in.getLong(), UTF_8.decode(in).toString()));
                default -> Optional.empty();
            };
        } catch (IOException
                | BufferUnderflowException
                | IllegalArgumentException
                | IndexOutOfBoundsException malformed) {
            return Optional.empty();
        }
    }

    private static ByteBuffer start(byte kind, int size) {
        return ByteBuffer.allocate(2 + size).put((byte) Layout.VERSION).put(kind);
    }

    /**
     * A reader's request for a fence. Channels span Redis's numbered databases, so the epoch names the daemon.
     *
     * @param forValues whether it also waits for evictions that the daemon must first look up, as after a cascade
     * @param takesShortAnswer whether the reader has the stamps of the last answer
     * @param waiting how many calls wait for it; at most 255 are told
     */
    record Ask(long nonce, long epoch, boolean forValues, boolean takesShortAnswer, int waiting) implements Message {
        /** Fences are 5 ms apart, unless this many calls wait for one. */
        public static final int CALLS_FOR_AN_EARLY_FENCE = 25;

        private static final byte KIND = 'A';
        private static final int FOR_VALUES = 1;
        private static final int TAKES_SHORT_ANSWER = 2;

        @Override
        public byte[] encode() {
            return start(KIND, 2 * Long.BYTES + 2)
                    .putLong(nonce)
                    .putLong(epoch)
                    .put((byte) ((forValues ? FOR_VALUES : 0) | (takesShortAnswer ? TAKES_SHORT_ANSWER : 0)))
                    .put(UnsignedBytes.saturatedCast(waiting))
                    .array();
        }

        private static Ask read(ByteBuffer in) {
            long nonce = in.getLong();
            long epoch = in.getLong();
            int flags = in.hasRemaining() ? in.get() : 0;
            int waiting = in.hasRemaining() ? Byte.toUnsignedInt(in.get()) : 0;
            return new Ask(nonce, epoch, (flags & FOR_VALUES) != 0, (flags & TAKES_SHORT_ANSWER) != 0, waiting);
        }
    }

    /** The mark has been raised, so a {@link Round} is due. {@code waiting} counts the writers, up to 255. */
    record Marked(int waiting) implements Message {
        private static final byte KIND = 'M';

        @Override
        public byte[] encode() {
            return start(KIND, 1).put(UnsignedBytes.saturatedCast(waiting)).array();
        }
    }

    /** From now on, this reader's hits show the writes up to that mark. One that closes names the highest. */
    record Confirmed(long reader, long mark) implements Message {
        private static final byte KIND = 'K';

        @Override
        public byte[] encode() {
            return start(KIND, 2 * Long.BYTES).putLong(reader).putLong(mark).array();
        }
    }

    /** Each reader with a lease has confirmed this mark, so its writers and all earlier ones may go on. */
    record Finished(long marksId, long mark) implements Message {
        private static final byte KIND = 'E';

        @Override
        public byte[] encode() {
            return start(KIND, 2 * Long.BYTES).putLong(marksId).putLong(mark).array();
        }
    }

    /**
     * Says which changes a {@code SELECT} can see. The times are on the daemon's clock, as are those in a partition's
     * set of recent changes, {@code unsettled}.
     *
     * @param visible every change before this time is visible on the primary
     * @param replicated the same on every replica; zero if that is not known
     * @param replicatedAgoMillis how long ago {@code replicated} was
     * @param ignoresColumns whether the filter lets some changes pass, so that its values may be old on purpose
     */
    record Settled(
            long epoch,
            long visible,
            long replicated,
            long replicatedAgoMillis,
            boolean listsReplicas,
            boolean ignoresColumns)
            implements Message {
        private static final byte KIND = 'V';

        @Override
        public byte[] encode() {
            return start(KIND, 4 * Long.BYTES + 2)
                    .putLong(epoch)
                    .putLong(visible)
                    .putLong(replicated)
                    .putLong(replicatedAgoMillis)
                    .put((byte) (listsReplicas ? 1 : 0))
                    .put((byte) (ignoresColumns ? 1 : 0))
                    .array();
        }
    }

    /** A fence's answer: every row committed before these requests were sent is in its partition at the given stamp. */
    record Answer(List<Stamp> stamps, List<Long> nonces) implements Message {
        private static final byte KIND = 'F';

        @Override
        public byte[] encode() {
            ByteBuffer out = start(KIND, (2 * stamps.size() + nonces.size()) * Long.BYTES);
            stamps.forEach(stamp -> out.putLong(stamp.epoch()).putLong(stamp.counter()));
            nonces.forEach(out::putLong);
            return out.array();
        }

        private static Answer read(ByteBuffer in) {
            List<Stamp> stamps = new ArrayList<>(Layout.PARTITIONS);
            while (stamps.size() < Layout.PARTITIONS) {
                stamps.add(new Stamp(in.getLong(), in.getLong()));
            }
            List<Long> nonces = new ArrayList<>();
            while (in.hasRemaining()) {
                nonces.add(in.getLong());
            }
            return new Answer(stamps, nonces);
        }
    }

    /** The daemon is alive, and has fence requests still to answer. Readers that hear this go on waiting. */
    record Busy(long epoch) implements Message {
        private static final byte KIND = 'B';

        @Override
        public byte[] encode() {
            return start(KIND, Long.BYTES).putLong(epoch).array();
        }
    }

    /** A reader has stopped waiting for a fence of the daemon that the epoch names. */
    record GaveUp(long epoch) implements Message {
        private static final byte KIND = 'G';

        @Override
        public byte[] encode() {
            return start(KIND, Long.BYTES).putLong(epoch).array();
        }
    }

    /** Writes that Redis has acknowledged, with the encoding of their keys and the filter's mode. */
    record Changes(String encoding, Mode mode, List<Step> steps) implements Message {
        private static final byte KIND = 'C';

        @Override
        public byte[] encode() {
            byte[] names = (mode.text() + " " + encoding).getBytes(UTF_8);
            ByteBuffer out = start(
                    KIND,
                    1 + names.length + steps.stream().mapToInt(Step::bytes).sum());
            out.put((byte) names.length).put(names);
            steps.forEach(step -> step.write(out));
            return out.array();
        }

        private static Changes read(ByteBuffer in) {
            byte[] names = new byte[Byte.toUnsignedInt(in.get())];
            in.get(names);
            String[] modeAndEncoding = new String(names, UTF_8).split(" ", 2);
            List<Step> steps = new ArrayList<>();
            while (in.hasRemaining()) {
                steps.add(Step.read(in));
            }
            return new Changes(modeAndEncoding[1], Mode.parse(modeAndEncoding[0]), steps);
        }
    }

    /** A reader has invalidated a key, so the others drop it from their near caches. */
    record Invalidated(KeyHash key) implements Message {
        private static final byte KIND = 'I';

        @Override
        public byte[] encode() {
            return start(KIND, 2 * Long.BYTES)
                    .putLong(key.first())
                    .putLong(key.second())
                    .array();
        }
    }

    /** Readers must drop the values that they hold: a subscription has begun anew, or a cache has been cleared. */
    record Forget() implements Message {
        private static final byte KIND = 'S';

        @Override
        public byte[] encode() {
            return start(KIND, 0).array();
        }
    }

    /**
     * A reader's proof of a wrong rejection: a cache's loader finds a row whose key is not in the filter. The reader
     * repeats it each second, and withdraws it when it is no longer true.
     *
     * @param epoch names the daemon that is meant, as in an {@link Ask}
     * @param key that row's column value; empty if it is longer than {@link Drift#MAX_KEY_BYTES}, or on withdrawal
     */
    @SuppressWarnings("ArrayRecordComponent") // Messages are never compared.
    record Objection(long epoch, long reader, boolean stands, String cache, byte[] key) implements Message {
        private static final byte KIND = 'O';

        @Override
        public byte[] encode() {
            byte[] name = cache.getBytes(UTF_8);
            return start(KIND, 2 * Long.BYTES + 2 + name.length + key.length)
                    .putLong(epoch)
                    .putLong(reader)
                    .put((byte) (stands ? 1 : 0))
                    .put((byte) name.length)
                    .put(name)
                    .put(key)
                    .array();
        }

        private static Objection read(ByteBuffer in) {
            long epoch = in.getLong();
            long reader = in.getLong();
            boolean stands = in.get() != 0;
            byte[] name = new byte[Byte.toUnsignedInt(in.get())];
            in.get(name);
            byte[] key = Drift.read(in).key();
            checkArgument(key.length <= Drift.MAX_KEY_BYTES);
            return new Objection(epoch, reader, stands, Layout.checkName("cache", new String(name, UTF_8)), key);
        }
    }

    /** These caches must reject nothing. While there are any, the daemon says so each second and before each answer. */
    record Doubted(long epoch, List<String> caches) implements Message {
        private static final byte KIND = 'X';

        @Override
        public byte[] encode() {
            byte[] names = String.join(" ", caches).getBytes(UTF_8);
            return start(KIND, Long.BYTES + names.length)
                    .putLong(epoch)
                    .put(names)
                    .array();
        }

        private static Doubted read(ByteBuffer in) {
            return new Doubted(in.getLong(), Splitter.on(' ').splitToList(UTF_8.decode(in)));
        }
    }

    /** A reader's audit has found a wrong value in this cache. The epoch names its deployment's daemon. */
    record WrongValues(long epoch, String cache) implements Message {
        private static final byte KIND = 'W';

        @Override
        public byte[] encode() {
            byte[] name = cache.getBytes(UTF_8);
            return start(KIND, Long.BYTES + name.length)
                    .putLong(epoch)
                    .put(name)
                    .array();
        }
    }

    /** A loader found a row whose key is not in the filter, and the reader had no fence to tell if it was just new. */
    @SuppressWarnings("ArrayRecordComponent") // Messages are never compared.
    record Drift(byte[] key) implements Message {
        public static final int MAX_KEY_BYTES = 4096;

        private static final byte KIND = 'D';

        @Override
        public byte[] encode() {
            return start(KIND, key.length).put(key).array();
        }

        private static Drift read(ByteBuffer in) {
            byte[] key = new byte[in.remaining()];
            in.get(key);
            return new Drift(key);
        }
    }
}
