package io.bloomgate.format;

/** The type of a reader's key, which says how to read its bytes. */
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
