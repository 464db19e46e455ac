package io.bloomgate.sdk;

import io.bloomgate.format.KeyEncoding;

/** The cache's key type does not fit the filter's column, so the filter can say nothing about its keys. */
public final class KeyTypeException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    KeyTypeException(CacheSettings cache, KeyEncoding column) {
        super(
                "The keys of cache '" + cache.name() + "' do not fit its filter's " + column.kind() + " column. "
                        + advice(column),
                null);
    }

    private static String advice(KeyEncoding column) {
        String types =
                switch (column.kind()) {
                    case "integer" -> "Long, Integer or BigInteger";
                    case "text" -> "String";
                    case "varbinary", "binary" -> "byte[]";
                    case "binary16", "uuid" -> "UUID or byte[]";
                    default -> "";
                };
        return types.isEmpty()
                ? "This SDK is older than the daemon: upgrade it."
                : "Use " + types + " keys, or a keyMapper that returns the column's value.";
    }
}
