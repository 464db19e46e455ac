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
    /** Null if the spelling follows from the value, as it does for all but mapped keys and variants. */
    private final @Nullable String ownSpelling;

    private Key(byte[] value, @Nullable String ownSpelling) {
        this.value = value;
        this.ownSpelling = ownSpelling;
    }

    public static Key of(byte[] key) {
        return new Key(key, null);
    }

    /** The caller's key is hashed, since one that is mapped to keep it out of the database must stay out of Redis. */
    public static Key mapped(byte[] key, byte[] mappedValue) {
        return new Key(mappedValue, digest(key));
    }

    /** The key of another entry that is evicted with this one. The length in front keeps the two parts apart. */
    public Key variant(String name) {
        String spelling = spelling();
        return new Key(
                value, spelling.length() + spelling + of(name.getBytes(UTF_8)).spelling());
    }

    private static String digest(byte[] key) {
        return "#" + Hashing.sha256().hashBytes(key);
    }

    /** The bytes that the loader compares the column with. */
    public byte[] value() {
        return value;
    }

    /** Names this key's entry. Keys that the column calls equal, as "a" and "A" may be, differ in it. */
    public String spelling() {
        if (ownSpelling != null) {
            return ownSpelling;
        }
        return value.length <= LONGEST_PLAIN_SPELLING ? "=" + new String(value, ISO_8859_1) : digest(value);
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
