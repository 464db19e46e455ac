package io.bloomgate.sdk;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;

/** A caller's key, in bytes. */
final class Key {
    private static final int LONGEST_PLAIN_SPELLING = 128;

    private final byte[] value;
    private final String spelling;

    private Key(byte[] value, String spelling) {
        this.value = value;
        this.spelling = spelling;
    }

    static Key of(byte[] key) {
        return new Key(key, key.length <= LONGEST_PLAIN_SPELLING ? "=" + new String(key, ISO_8859_1) : digest(key));
    }

    /** A key that is mapped to keep it out of the database stays out of Redis too. */
    static Key mapped(byte[] key, byte[] mappedValue) {
        return new Key(mappedValue, digest(key));
    }

    /** Another entry under the same key. The length keeps the two parts apart. */
    Key variant(String name) {
        return new Key(value, spelling.length() + spelling + of(name.getBytes(UTF_8)).spelling);
    }

    private static String digest(byte[] key) {
        return "#" + Hashing.sha256().hashBytes(key);
    }

    /** What the loader compares the column with. */
    byte[] value() {
        return value;
    }

    /** Tells this key from every other, also from those that the column calls equal. A char for each byte. */
    String spelling() {
        return spelling;
    }
}
