package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Makes keys that a column calls equal hash alike. Scan, stream and SDK all use it. Its id stands in each partition's
 * state, where readers learn it.
 */
public final class KeyEncoding {
    /** Of a cache with no filter, and of a filter whose column is not known. */
    public static final KeyEncoding EXACT = new KeyEncoding("", null);

    public static final KeyEncoding INTEGER = new KeyEncoding("integer", null);
    public static final KeyEncoding VARBINARY = new KeyEncoding("varbinary", null);
    public static final KeyEncoding BINARY = new KeyEncoding("binary", null);
    public static final KeyEncoding BINARY_16 = new KeyEncoding("binary16", null);
    public static final KeyEncoding UUID = new KeyEncoding("uuid", null);

    private static final int UUID_BYTES = 16;
    private static final Pattern UUID_DIGITS = Pattern.compile("\\p{XDigit}{32}");

    private final String id;
    private final List<String> parts;
    private final String kind;
    private final @Nullable Weights weights;

    private KeyEncoding(String id, @Nullable Weights weights) {
        this.id = id;
        this.parts = Splitter.on(':').splitToList(id);
        this.kind = parts.get(0).intern();
        this.weights = weights;
    }

    /** {@code holdsUuids}: the column is exactly as long as a UUID's text. */
    public static KeyEncoding text(Weights weights, boolean padded, boolean holdsUuids) {
        return new KeyEncoding(
                "text:" + (padded ? "pad" : "nopad") + ":" + (holdsUuids ? "uuid" : "any") + ":" + weights.digest(),
                weights);
    }

    /** If it {@link #neededWeights needs weights}, it hashes nothing until it is given them. */
    public static KeyEncoding named(String id) {
        return new KeyEncoding(id, null);
    }

    /** The digest of the weights that a text encoding still lacks. */
    public Optional<String> neededWeights() {
        return kind().equals("text") && weights == null ? Optional.of(parts.get(3)) : Optional.empty();
    }

    public KeyEncoding with(Weights fetched) {
        return new KeyEncoding(id, fetched);
    }

    public Optional<Weights> weights() {
        return Optional.ofNullable(weights);
    }

    public String id() {
        return id;
    }

    public String kind() {
        return kind;
    }

    /** Whether there is just one way in which the server could compare such a key with the column. */
    public boolean accepts(KeyForm form) {
        return switch (kind()) {
            case "" -> true;
            case "integer" -> form == KeyForm.INTEGER;
            case "text" ->
                form == KeyForm.TEXT || (form == KeyForm.UUID && parts.get(2).equals("uuid"));
            case "varbinary", "binary" -> form == KeyForm.BYTES || form == KeyForm.TEXT;
            case "binary16", "uuid" -> form != KeyForm.INTEGER;
            default -> false;
        };
    }

    /** A reader's key as the column would hold it: an integer's canonical bytes, text in UTF-8, or bytes. */
    public byte[] columnValue(KeyForm form, byte[] key) {
        boolean spellsUuid =
                kind().equals("uuid") ? form != KeyForm.BYTES : kind().equals("binary16") && form == KeyForm.UUID;
        if (!spellsUuid) {
            return key;
        }
        // MariaDB takes hyphens anywhere.
        String digits = new String(key, UTF_8).replace("-", "");
        return UUID_DIGITS.matcher(digits).matches() ? HexFormat.of().parseHex(digits) : key;
    }

    public KeyHash hash(byte[] columnValue) {
        return KeyHash.of(
                switch (kind()) {
                    case "text" ->
                        Objects.requireNonNull(weights)
                                .weigh(
                                        new String(columnValue, UTF_8),
                                        parts.get(1).equals("pad"));
                    case "binary", "uuid" -> withoutTrailingZeros(columnValue);
                    case "binary16" -> inEitherUuidOrder(columnValue);
                    default -> columnValue;
                });
    }

    /** A table pads these types with zeros, and the binlog leaves the zeros out. */
    private static byte[] withoutTrailingZeros(byte[] value) {
        int end = value.length;
        while (end > 0 && value[end - 1] == 0) {
            end--;
        }
        return Arrays.copyOf(value, end);
    }

    /** Nothing tells whether {@code UUID_TO_BIN} was given its swap flag, so both orders get the least of all swaps. */
    private static byte[] inEitherUuidOrder(byte[] value) {
        byte[] order = Arrays.copyOf(value, Math.max(UUID_BYTES, value.length));
        byte[] least = order;
        // The fourth swap would restore the first order.
        for (int swaps = 0; swaps < 3; swaps++) {
            order = swapUuid(order);
            least = Arrays.compareUnsigned(order, least) < 0 ? order : least;
        }
        return least;
    }

    /** What the swap flag of {@code UUID_TO_BIN} does to a UUID's bytes. */
    public static byte[] swapUuid(byte[] uuid) {
        byte[] swapped = uuid.clone();
        System.arraycopy(uuid, 6, swapped, 0, 2);
        System.arraycopy(uuid, 4, swapped, 2, 2);
        System.arraycopy(uuid, 0, swapped, 4, 4);
        return swapped;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof KeyEncoding encoding && id.equals(encoding.id);
    }

    @Override
    public int hashCode() {
        return id.hashCode();
    }
}
