package io.bloomgate.sdk;

import io.bloomgate.format.KeyEncoding;
import java.util.List;
import java.util.stream.Collectors;

/** The cache's key type does not fit the filter's column, so the filter can say nothing about its keys. */
public final class KeyTypeException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    private final int columns;

    KeyTypeException(CacheSettings cache, KeyEncoding column) {
        super(
                "The keys of cache '" + cache.name() + "' do not fit its filter's "
                        + column.columns().stream().map(KeyEncoding::kind).collect(Collectors.joining(", "))
                        + (column.columns().size() == 1 ? " column. " : " columns. ") + advice(column.columns()),
                null);
        this.columns = column.columns().size();
    }

    /** How many columns the filter's key has. */
    public int columns() {
        return columns;
    }

    private static String advice(List<KeyEncoding> columns) {
        List<String> types = columns.stream().map(KeyTypeException::javaTypes).toList();
        if (types.contains("")) {
            return "This SDK is older than the daemon: upgrade it.";
        }
        return types.size() == 1
                ? "Use " + types.get(0) + " keys, or a keyMapper that returns the column's value."
                : "Use a record with " + types.size() + " components, in this order: " + String.join("; ", types) + ".";
    }

    private static String javaTypes(KeyEncoding column) {
        return switch (column.kind()) {
            case "integer" -> "Long, Integer or BigInteger";
            case "text" -> "String";
            case "varbinary", "binary" -> "byte[]";
            case "binary16", "uuid" -> "UUID or byte[]";
            case "date" -> "LocalDate";
            case "datetime" -> "LocalDateTime";
            case "year" -> "Year or Integer";
            default -> "";
        };
    }
}
