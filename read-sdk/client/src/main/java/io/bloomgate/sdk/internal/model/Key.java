package io.bloomgate.sdk.internal.model;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A caller's key, in bytes. */
public final class Key {
    private static final int LONGEST_PLAIN_SPELLING = 128;

    private final byte[] value;
    /** Null if the value says all, as it mostly does. */
    private final @Nullable String ownSpelling;

    private Key(byte[] value, @Nullable String ownSpelling) {
        this.value = value;
        this.ownSpelling = ownSpelling;
    }

    public static Key of(byte[] key) {
        return new Key(key, key.length <= LONGEST_PLAIN_SPELLING ? null : digest(key));
    }

    /** A key that is mapped to keep it out of the database stays out of Redis too. */
    public static Key mapped(byte[] key, byte[] mappedValue) {
        return new Key(mappedValue, digest(key));
    }

    /** Another entry under the same key. The length keeps the two parts apart. */
    public Key variant(String name) {
        String spelling = spelling();
        return new Key(
                value, spelling.length() + spelling + of(name.getBytes(UTF_8)).spelling());
    }

    private static String digest(byte[] key) {
        return "#" + Hashing.sha256().hashBytes(key);
    }

    /** What the loader compares the column with. */
    public byte[] value() {
        return value;
    }

    /** Tells this key from every other, also from those that the column calls equal. A char for each byte. */
    public String spelling() {
        return ownSpelling == null ? "=" + new String(value, ISO_8859_1) : ownSpelling;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Key key
                && Arrays.equals(value, key.value)
                && Objects.equals(ownSpelling, key.ownSpelling);
    }

    @Override
    public int hashCode() {
        return 31 * Arrays.hashCode(value) + Objects.hashCode(ownSpelling);
    }
}
