package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** What travels on a filter's channels: the layout's version, a letter for the kind, then big-endian fields. */
@SuppressWarnings("ByteBufferBackingArray") // start() allocates each buffer whole.
public sealed interface Message {
    byte[] encode();

    /** Empty for what this version does not understand, which a receiver ignores. */
    static Optional<Message> decode(byte[] bytes) {
        ByteBuffer in = ByteBuffer.wrap(bytes);
        try {
            if (in.get() != Layout.VERSION) {
                return Optional.empty();
            }
            return switch (in.get()) {
                case Ask.KIND -> Optional.of(new Ask(in.getLong(), in.getLong()));
                case Answer.KIND -> Optional.of(Answer.read(in));
                case Changes.KIND -> Optional.of(Changes.read(in));
                case Invalidated.KIND -> Optional.of(new Invalidated(new KeyHash(in.getLong(), in.getLong())));
                case Subscribed.KIND -> Optional.of(new Subscribed());
                case Drift.KIND -> Optional.of(Drift.read(in));
                default -> Optional.empty();
            };
        } catch (BufferUnderflowException | IllegalArgumentException | IndexOutOfBoundsException malformed) {
            return Optional.empty();
        }
    }

    private static ByteBuffer start(byte kind, int size) {
        return ByteBuffer.allocate(2 + size).put((byte) Layout.VERSION).put(kind);
    }

    /** A reader asks for a fence. Channels span Redis's numbered databases, so the epoch says which daemon is meant. */
    record Ask(long nonce, long epoch) implements Message {
        private static final byte KIND = 'A';

        @Override
        public byte[] encode() {
            return start(KIND, 2 * Long.BYTES).putLong(nonce).putLong(epoch).array();
        }
    }

    /** Each row committed before these asks were sent is in its partition at the given stamp. */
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

    /** Writes that Redis has acknowledged, of keys in the given encoding, and the filter's mode. */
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

    /** A reader has invalidated a key. */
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

    /** What a port tells its listener when a subscription begins anew: messages may have been missed. */
    record Subscribed() implements Message {
        private static final byte KIND = 'S';

        @Override
        public byte[] encode() {
            return start(KIND, 0).array();
        }
    }

    /** A loader found a row whose key the filter denied. */
    final class Drift implements Message {
        public static final int MAX_KEY_BYTES = 4096;

        private static final byte KIND = 'D';

        private final byte[] key;

        public Drift(byte[] key) {
            this.key = key;
        }

        public byte[] key() {
            return key;
        }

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
