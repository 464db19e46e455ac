package io.bloomgate.format;

import com.google.common.hash.Hashing;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * An {@link Message.Answer} with only the stamps that differ from the previous answer. Every reader hears every answer,
 * up to 200 a second, and most stamps do not change between two. This cuts what Redis sends during a flood to under a
 * third.
 *
 * @param digest of all 64 stamps, by which a reader notices that it has missed an answer
 */
public record ShortAnswer(Map<Integer, Stamp> changed, long digest, List<Long> nonces) implements Message {
    static final byte KIND = 'f';

    public static ShortAnswer of(Answer answer, List<Stamp> before) {
        Map<Integer, Stamp> changed = new TreeMap<>();
        for (int partition = 0; partition < before.size(); partition++) {
            if (!answer.stamps().get(partition).equals(before.get(partition))) {
                changed.put(partition, answer.stamps().get(partition));
            }
        }
        return new ShortAnswer(changed, digestOf(answer.stamps()), answer.nonces());
    }

    /** The full answer, given the stamps of the previous one. Empty if those are the wrong stamps. */
    public Optional<Answer> after(List<Stamp> before) {
        List<Stamp> stamps = new ArrayList<>(before);
        changed.forEach(stamps::set);
        return digestOf(stamps) == digest ? Optional.of(new Answer(stamps, nonces)) : Optional.empty();
    }

    private static long digestOf(List<Stamp> stamps) {
        return Hashing.farmHashFingerprint64()
                .hashBytes(new Answer(stamps, List.of()).encode())
                .asLong();
    }

    @Override
    public byte[] encode() {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeByte(Layout.VERSION);
        out.writeByte(KIND);
        out.writeLong(digest);
        Stamp.write(changed, out);
        nonces.forEach(out::writeLong);
        return out.toByteArray();
    }

    static ShortAnswer read(ByteBuffer in) {
        long digest = in.getLong();
        Map<Integer, Stamp> changed = Stamp.readByPartition(in);
        List<Long> nonces = new ArrayList<>();
        while (in.hasRemaining()) {
            nonces.add(in.getLong());
        }
        return new ShortAnswer(changed, digest, nonces);
    }
}
