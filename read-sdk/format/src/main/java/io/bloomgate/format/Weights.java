package io.bloomgate.format;

import com.google.common.hash.Hashing;
import java.io.BufferedOutputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/**
 * A collation, as the weights that the server gave each character. Texts that the server treats as equal have equal
 * weights. So do a few that it tells apart, which costs a false positive at most.
 */
public final class Weights {
    /** Planes 0 to 3, the start of plane 14, and one entry for all other code points, none of which is a letter. */
    public static final int CHARACTERS = 0x41001;

    private static final int LETTER_PLANES_END = 0x40000;
    private static final int TAGS = 0xE0000;
    private static final int LONGEST_CONTRACTION = 3;

    /** All entries of one level, end to end. The contractions follow the characters. */
    private static final class Level {
        final int[] starts;
        final byte[] weights;

        Level(int entries, DataInputStream in) throws IOException {
            starts = new int[entries + 1];
            ByteArrayOutputStream all = new ByteArrayOutputStream();
            byte[] previous = new byte[0];
            for (int entry = 0; entry < entries; entry++) {
                previous = combine(in.readNBytes(in.readUnsignedByte()), previous, 1);
                all.writeBytes(previous);
                starts[entry + 1] = all.size();
            }
            weights = all.toByteArray();
        }

        int lengthOf(int[] entries) {
            int length = 0;
            for (int entry : entries) {
                length += starts[entry + 1] - starts[entry];
            }
            return length;
        }

        /** Writes the entries' weights from {@code start} on, and returns where they end. */
        int write(int[] entries, boolean padded, byte[] out, int start) {
            int end = start;
            for (int entry : entries) {
                for (int at = starts[entry]; at < starts[entry + 1]; at++) {
                    out[end++] = weights[at];
                }
            }
            int width = padded ? starts[' ' + 1] - starts[' '] : 0;
            while (width > 0
                    && end - start >= width
                    && Arrays.equals(out, end - width, end, weights, starts[' '], starts[' ' + 1])) {
                end -= width;
            }
            return end;
        }
    }

    private final byte[] packed;
    private final String digest;
    private final List<Level> levels = new ArrayList<>();
    private final Map<String, Integer> contractions = new HashMap<>();
    private final BitSet startsContraction = new BitSet();

    /** Reads what {@link #packed} returns. */
    public Weights(byte[] packed) {
        this.packed = packed;
        try (GZIPInputStream unzipped = new GZIPInputStream(new ByteArrayInputStream(packed))) {
            byte[] plain = unzipped.readAllBytes();
            digest = Hashing.farmHashFingerprint64().hashBytes(plain).toString();
            DataInputStream in = new DataInputStream(new ByteArrayInputStream(plain));
            for (int left = in.readInt(); left > 0; left--) {
                String sequence = in.readUTF();
                contractions.put(sequence, CHARACTERS + contractions.size());
                startsContraction.set(sequence.codePointAt(0));
            }
            for (int left = in.readUnsignedByte(); left > 0; left--) {
                levels.add(new Level(CHARACTERS + contractions.size(), in));
            }
        } catch (IOException e) {
            throw new UncheckedIOException("The collation's weights are damaged.", e);
        }
    }

    /**
     * Packs the weights that the server has reported.
     *
     * @param characters the weights, by level, of each {@link #codePoint} in turn
     * @param contractions the weights of sequences that sort as one letter, such as Czech's "ch"
     */
    public static Weights of(List<List<byte[]>> characters, SortedMap<String, List<byte[]>> contractions) {
        List<List<byte[]>> entries = new ArrayList<>(characters);
        entries.addAll(contractions.values());
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (DataOutputStream out = new DataOutputStream(new BufferedOutputStream(new GZIPOutputStream(packed)))) {
            out.writeInt(contractions.size());
            for (String sequence : contractions.keySet()) {
                out.writeUTF(sequence);
            }
            int levels = characters.get('a').size();
            out.writeByte(levels);
            for (int level = 0; level < levels; level++) {
                byte[] previous = new byte[0];
                for (List<byte[]> entry : entries) {
                    byte[] weight = level < entry.size() ? entry.get(level) : new byte[0];
                    out.writeByte(weight.length);
                    // Neighbours mostly differ by one, so their differences compress to almost nothing.
                    out.write(combine(weight, previous, -1));
                    previous = weight;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return new Weights(packed.toByteArray());
    }

    private static byte[] combine(byte[] bytes, byte[] previous, int sign) {
        byte[] result = bytes.clone();
        for (int i = 0; i < Math.min(result.length, previous.length); i++) {
            result[i] = (byte) (result[i] + sign * previous[i]);
        }
        return result;
    }

    /** The code point of an entry, which is from zero to {@link #CHARACTERS}. */
    public static int codePoint(int entry) {
        return entry < LETTER_PLANES_END ? entry : entry - LETTER_PLANES_END + TAGS;
    }

    private static int entry(int codePoint) {
        if (codePoint < LETTER_PLANES_END) {
            return codePoint;
        }
        return codePoint < TAGS ? CHARACTERS - 1 : Math.min(codePoint - TAGS + LETTER_PLANES_END, CHARACTERS - 1);
    }

    /** The text's weights, one level after another. A padded collation ignores trailing spaces. */
    public byte[] weigh(String text, boolean padded) {
        int[] entries = entries(text);
        int room = 0;
        for (Level level : levels) {
            room += level.lengthOf(entries);
        }
        byte[] all = new byte[room];
        int end = 0;
        for (Level level : levels) {
            end = level.write(entries, padded, all, end);
        }
        return end == room ? all : Arrays.copyOf(all, end);
    }

    /** The longest contraction wins, as it does in the server. */
    private int[] entries(String text) {
        int[] characters = new int[text.codePointCount(0, text.length())];
        for (int nth = 0, place = 0; nth < characters.length; place += Character.charCount(characters[nth++])) {
            characters[nth] = text.codePointAt(place);
        }
        int[] entries = new int[characters.length];
        int count = 0;
        int at = 0;
        while (at < characters.length) {
            int length =
                    startsContraction.get(characters[at]) ? Math.min(LONGEST_CONTRACTION, characters.length - at) : 1;
            while (length > 1 && !contractions.containsKey(new String(characters, at, length))) {
                length--;
            }
            entries[count++] = length == 1
                    ? entry(characters[at])
                    : contractions.getOrDefault(new String(characters, at, length), 0);
            at += length;
        }
        return count == entries.length ? entries : Arrays.copyOf(entries, count);
    }

    /** The form that Redis keeps. */
    public byte[] packed() {
        return packed;
    }

    public String digest() {
        return digest;
    }
}
