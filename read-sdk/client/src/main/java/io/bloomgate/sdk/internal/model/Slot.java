package io.bloomgate.sdk.internal.model;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import io.bloomgate.format.KeyHash;
import org.jspecify.annotations.Nullable;

/**
 * Where one cache keeps one key in Redis.
 *
 * <p>Processes may use one cache with different codecs, as during a deploy, and must not replace each other's entries
 * in a loop. So on a filter, each form of value has its own slot. With no filter, all forms begin at one slot, since a
 * put is meant for readers of any type. In both cases, a process that cannot decode what its first slot holds leaves
 * that alone, and uses the {@linkplain #spare spare slot} of its form. An eviction or a put ends all of a key's slots.
 *
 * @param valueForm is part of the entry's name
 * @param encoding the id of the key encoding that gave the hash
 * @param hash names the Redis hash that holds all caches' entries for the key, so that they are evicted together
 */
public record Slot(String cache, String valueForm, Key key, String encoding, KeyHash hash) {
    // No key's spelling begins with these signs.
    private static final char FORM = '%';
    private static final char SPARE = '+';

    public static String fieldPrefix(String cache) {
        return cache + ":";
    }

    /** Joins a hash of the form to the sign, which keeps apart even the first slots of a cache with no filter. */
    public static String valueForm(String sign, String codecsForm) {
        return codecsForm.isEmpty()
                ? sign
                : sign + FORM + Hashing.farmHashFingerprint64().hashString(codecsForm, UTF_8);
    }

    /** The {@code valueForm} of the slots that a cache's reads begin at. */
    public static String firstForm(CacheSettings settings) {
        String form = settings.valueForm();
        int signEnd = form.indexOf(FORM);
        return settings.filter() == null && signEnd >= 0 ? form.substring(0, signEnd) : form;
    }

    // Written out, since every near hit calls this and a record's own is slower.
    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Slot slot
                && key.equals(slot.key)
                && cache.equals(slot.cache)
                && valueForm.equals(slot.valueForm)
                && encoding.equals(slot.encoding)
                && hash.first() == slot.hash.first()
                && hash.second() == slot.hash.second();
    }

    @Override
    public int hashCode() {
        return (key.hashCode() * 31 + cache.hashCode()) * 31 + valueForm.hashCode() + (int) hash.first();
    }

    public Slot spare(CacheSettings settings) {
        return new Slot(cache, settings.valueForm() + SPARE, key, encoding, hash);
    }
}
