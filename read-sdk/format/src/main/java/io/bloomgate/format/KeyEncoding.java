package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gives the same hash to all keys that a column treats as equal. The scan, the stream and the SDK all use it. Its id is
 * stored in each partition's state, where readers find it.
 */
public final class KeyEncoding {
    /** For a cache with no filter, and for a filter whose column is not known yet. */
    public static final KeyEncoding EXACT = new KeyEncoding("", null);

    public static final KeyEncoding INTEGER = new KeyEncoding("integer", null);
    public static final KeyEncoding VARBINARY = new KeyEncoding("varbinary", null);
    public static final KeyEncoding BINARY = new KeyEncoding("binary", null);
    public static final KeyEncoding BINARY_16 = new KeyEncoding("binary16", null);
    public static final KeyEncoding UUID = new KeyEncoding("uuid", null);

    public static final KeyEncoding DATE = new KeyEncoding("date", null);
    public static final KeyEncoding DATE_TIME = new KeyEncoding("datetime", null);
    public static final KeyEncoding YEAR = new KeyEncoding("year", null);

    /** For a filter with no column. Any change evicts every entry, so all keys are put in one partition. */
    public static final KeyEncoding WHOLE_TABLE = new KeyEncoding("table", null);

    private static final String TUPLE = "tuple:";
    private static final String TEXT = "text:";
    private static final int UUID_BYTES = 16;
    private static final int WHOLE_SECONDS_LENGTH = "2000-01-01 00:00:00".length();
    private static final Pattern UUID_DIGITS = Pattern.compile("\\p{XDigit}{32}");
    private static final int FIRST_YEAR_OF_TWO_DIGITS = 1970;

    private final String id;
    private final List<String> parts;
    private final String kind;
    private final @Nullable Weights weights;

    /** The encodings of a tuple's columns; empty for any other encoding. */
    private final List<KeyEncoding> members;

    private KeyEncoding(String id, @Nullable Weights weights) {
        this(id, weights, List.of());
    }

    private KeyEncoding(String id, @Nullable Weights weights, List<KeyEncoding> members) {
        this.id = id;
        this.parts = Splitter.on(':').splitToList(id);
        this.kind = parts.get(0).intern();
        this.weights = weights;
        this.members = members;
    }

    public static KeyEncoding of(List<KeyEncoding> columns) {
        if (columns.size() <= 1) {
            return columns.isEmpty() ? WHOLE_TABLE : columns.get(0);
        }
        // The feed has 255 bytes for an id, and eight text columns fit only without their kind.
        String ids = columns.stream().map(column -> column.id.replace(TEXT, "")).collect(Collectors.joining(","));
        return new KeyEncoding(TUPLE + ids, null, List.copyOf(columns));
    }

    /** {@code holdsUuids}: the column is exactly as long as a UUID's text. */
    public static KeyEncoding text(Weights weights, boolean padded, boolean holdsUuids) {
        return new KeyEncoding(
                "text:" + (padded ? "pad" : "nopad") + ":" + (holdsUuids ? "uuid" : "any") + ":" + weights.digest(),
                weights);
    }

    /** The encoding with this id. One with text columns cannot hash until it is given its {@link #neededWeights}. */
    public static KeyEncoding named(String id) {
        if (!id.startsWith(TUPLE)) {
            return new KeyEncoding(id, null);
        }
        return of(Splitter.on(',')
                .splitToStream(id.substring(TUPLE.length()))
                .map(member -> named(member.contains(":") ? TEXT + member : member))
                .toList());
    }

    public List<KeyEncoding> columns() {
        return members.isEmpty() ? List.of(this) : members;
    }

    /** The digests of the weights that its text columns need, each once and in their order. */
    public List<String> neededWeights() {
        return columns().stream()
                .filter(column -> column.kind.equals("text"))
                .map(column -> column.parts.get(3))
                .distinct()
                .toList();
    }

    /** {@code fetched}: in the order of {@link #neededWeights}. */
    public KeyEncoding with(List<Weights> fetched) {
        List<String> digests = neededWeights();
        return of(columns().stream()
                .map(column -> column.kind.equals("text")
                        ? new KeyEncoding(column.id, fetched.get(digests.indexOf(column.parts.get(3))))
                        : column)
                .toList());
    }

    /** In the order of {@link #neededWeights}. */
    public List<Weights> weights() {
        Map<String, Weights> byDigest = new LinkedHashMap<>();
        for (KeyEncoding column : columns()) {
            if (column.weights != null) {
                byDigest.putIfAbsent(column.weights.digest(), column.weights);
            }
        }
        return List.copyOf(byDigest.values());
    }

    public String id() {
        return id;
    }

    public String kind() {
        return kind;
    }

    /** True if the server has only one way to compare a key of these forms with the columns. */
    public boolean accepts(List<KeyForm> forms) {
        if (equals(EXACT) || equals(WHOLE_TABLE)) {
            return true;
        }
        List<KeyEncoding> columns = columns();
        return forms.size() == columns.size()
                && IntStream.range(0, forms.size())
                        .allMatch(nth -> columns.get(nth).accepts(forms.get(nth)));
    }

    private boolean accepts(KeyForm form) {
        return switch (kind()) {
            case "date" -> form == KeyForm.DATE;
            case "datetime" -> form == KeyForm.DATE_TIME;
            case "integer", "year" -> form == KeyForm.INTEGER;
            case "text" ->
                form == KeyForm.TEXT || (form == KeyForm.UUID && parts.get(2).equals("uuid"));
            case "varbinary", "binary" -> form == KeyForm.BYTES || form == KeyForm.TEXT;
            case "binary16", "uuid" -> form == KeyForm.UUID || form == KeyForm.TEXT || form == KeyForm.BYTES;
            default -> false;
        };
    }

    /** A reader's key as the column would hold it: an integer's canonical bytes, text in UTF-8, or bytes. */
    public byte[] columnValue(List<KeyForm> forms, byte[] key) {
        if (members.isEmpty()) {
            return forms.size() == 1 ? columnValue(forms.get(0), key) : key;
        }
        List<byte[]> given = Tuple.split(key, members.size());
        return Tuple.join(members.size(), nth -> members.get(nth).columnValue(forms.get(nth), given.get(nth)));
    }

    private byte[] columnValue(KeyForm form, byte[] key) {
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
        KeyHash hash = KeyHash.of(canonical(columnValue));
        return kind.equals("table") ? new KeyHash(hash.first(), hash.second() >>> Byte.SIZE) : hash;
    }

    private byte[] canonical(byte[] value) {
        return switch (kind) {
            case "text" ->
                Objects.requireNonNull(weights)
                        .weigh(new String(value, UTF_8), parts.get(1).equals("pad"));
            case "binary", "uuid" -> withoutTrailingZeros(value);
            case "binary16" -> inEitherUuidOrder(value);
            case "year" -> withItsCentury(value);
            // A driver may drop the fraction from a query, as MySQL's does for MariaDB 10.
            case "datetime" -> Arrays.copyOf(value, WHOLE_SECONDS_LENGTH);
            case "tuple" -> {
                List<byte[]> given = Tuple.split(value, members.size());
                yield Tuple.join(members.size(), nth -> members.get(nth).canonical(given.get(nth)));
            }
            default -> value;
        };
    }

    /** The server reads 1 to 99 as the years from 1970 to 2069. */
    private static byte[] withItsCentury(byte[] value) {
        long year = value.length == Long.BYTES ? IntegerKey.decode(value).longValue() : 0;
        return year < 1 || year > 99
                ? value
                : IntegerKey.encode(FIRST_YEAR_OF_TWO_DIGITS + Math.floorMod(year - FIRST_YEAR_OF_TWO_DIGITS, 100));
    }

    /** A table pads these types with zeros, and the binlog leaves the zeros out. */
    private static byte[] withoutTrailingZeros(byte[] value) {
        int end = value.length;
        while (end > 0 && value[end - 1] == 0) {
            end--;
        }
        return Arrays.copyOf(value, end);
    }

    /** The column may or may not use {@code UUID_TO_BIN}'s swap flag, so both byte orders map to the same bytes. */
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
