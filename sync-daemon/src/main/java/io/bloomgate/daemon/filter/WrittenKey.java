package io.bloomgate.daemon.filter;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.Tuple;
import java.math.BigInteger;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** A key as an operator types it. */
public final class WrittenKey {
    /** No column holds more than {@code DECIMAL(65,0)}. */
    private static final Pattern INTEGER = Pattern.compile("[+-]?\\d{1,65}");

    private static final Pattern UUID = Pattern.compile("\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}");
    private static final Pattern UUID_DIGITS = Pattern.compile("\\p{XDigit}{32}");
    private static final Pattern HEX = Pattern.compile("0[xX]\\p{XDigit}*");

    private static final Pattern DATE = Pattern.compile("\\d{4}-\\d\\d-\\d\\d");
    private static final Pattern DATE_TIME = Pattern.compile(DATE + " \\d\\d:\\d\\d(:\\d\\d(\\.\\d{1,6})?)?");

    private WrittenKey() {}

    /** The column values that the typed key may stand for. They all have the same hash. */
    public static List<byte[]> columnValues(String key, KeyEncoding encoding) {
        return switch (encoding.kind()) {
            case "tuple" -> tuples(WrittenTuple.parts(key, encoding.columns().size()), encoding.columns());
            case "table" -> throw new Refusal("This filter has no key column, so no key can be looked up.");
            case "date" -> List.of(dateOrTime(key.strip(), DATE, "2026-12-31"));
            case "datetime" ->
                List.of(dateOrTime(key.strip().replace('T', ' '), DATE_TIME, "2026-12-31 23:59:00.000000"));
            case "integer", "year" -> List.of(integer(key.strip()));
            case "text" -> List.of(key.getBytes(UTF_8));
            case "uuid" -> List.of(uuid(key.strip()));
            case "binary16" ->
                UUID.matcher(key).matches() || UUID_DIGITS.matcher(key).matches()
                        ? inBothOrders(uuid(key))
                        : List.of(bytes(key));
            default -> List.of(bytes(key));
        };
    }

    public static String of(byte[] columnValue, KeyEncoding encoding) {
        return switch (encoding.kind()) {
            case "tuple" -> {
                List<byte[]> parts = Tuple.split(columnValue, encoding.columns().size());
                yield WrittenTuple.of(IntStream.range(0, parts.size())
                        .mapToObj(nth -> of(parts.get(nth), encoding.columns().get(nth)))
                        .toList());
            }
            case "integer", "year" -> IntegerKey.decode(columnValue).toString();
            case "text", "date", "datetime" -> new String(columnValue, UTF_8);
            case "uuid" -> HexFormat.of().formatHex(columnValue);
            default -> "0x" + HexFormat.of().formatHex(columnValue);
        };
    }

    private static List<byte[]> tuples(List<String> parts, List<KeyEncoding> columns) {
        List<List<byte[]>> values = IntStream.range(0, parts.size())
                .mapToObj(nth -> columnValues(parts.get(nth), columns.get(nth)))
                .toList();
        return Lists.cartesianProduct(values).stream().map(Tuple::join).toList();
    }

    /** Missing seconds and fractions are filled in with the example's zeros. */
    private static byte[] dateOrTime(String key, Pattern form, String example) {
        if (!form.matcher(key).matches()) {
            throw new Refusal("Write this filter's dates like this: " + example);
        }
        return (key + example.substring(key.length())).getBytes(UTF_8);
    }

    private static byte[] integer(String key) {
        if (!INTEGER.matcher(key).matches()) {
            throw new Refusal("This filter's keys are whole numbers of up to 65 digits. Write one like this: 42");
        }
        return IntegerKey.encode(new BigInteger(key));
    }

    private static byte[] uuid(String key) {
        String digits = key.replace("-", "");
        if (!UUID_DIGITS.matcher(digits).matches()) {
            throw new Refusal(
                    "This filter's keys are UUIDs. Write one like this: 123e4567-e89b-12d3-a456-426614174000");
        }
        return HexFormat.of().parseHex(digits);
    }

    /** As {@code UUID_TO_BIN} stores it without its swap flag, and with it. */
    private static List<byte[]> inBothOrders(byte[] uuid) {
        return List.of(uuid, KeyEncoding.swapUuid(uuid));
    }

    private static byte[] bytes(String key) {
        if (!HEX.matcher(key).matches()) {
            return key.getBytes(UTF_8);
        }
        if (key.length() % 2 != 0) {
            throw new Refusal("After 0x, write two hexadecimal digits for each byte.");
        }
        return HexFormat.of().parseHex(key, 2, key.length());
    }
}
