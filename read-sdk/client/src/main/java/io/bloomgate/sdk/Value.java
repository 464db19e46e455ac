package io.bloomgate.sdk;

/** An encoded row. */
final class Value {
    /** The label of a value that came from a loader. */
    static final String UNLABELLED = "";

    private final byte[] bytes;
    private final String label;

    Value(byte[] bytes, String label) {
        this.bytes = bytes;
        this.label = label;
    }

    byte[] bytes() {
        return bytes;
    }

    /** Tells this cached value from the one that replaces it. */
    String label() {
        return label;
    }
}
