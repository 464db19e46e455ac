package io.bloomgate.format;

/** What a reader's key is, and so how its bytes are to be read. */
public enum KeyForm {
    /** As {@link IntegerKey} writes it. */
    INTEGER,
    /** UTF-8. */
    TEXT,
    /** The 36 characters of {@code UUID.toString()}. */
    UUID,
    BYTES,
    /** As in {@code 2026-12-31}. */
    DATE,
    /** As in {@code 2026-12-31 23:59:59.000000}. */
    DATE_TIME
}
