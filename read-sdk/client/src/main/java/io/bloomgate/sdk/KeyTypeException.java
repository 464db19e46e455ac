package io.bloomgate.sdk;

/** The cache's key type does not fit the filter's column, so the filter can say nothing about its keys. */
public final class KeyTypeException extends BloomgateException {
    private static final long serialVersionUID = 1L;

    private final int columns;

    public KeyTypeException(String message, int columns) {
        super(message, null);
        this.columns = columns;
    }

    /** How many columns the filter's key has. */
    public int columns() {
        return columns;
    }
}
