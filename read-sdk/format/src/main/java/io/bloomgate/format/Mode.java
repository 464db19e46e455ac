package io.bloomgate.format;

import java.util.Locale;

/** What readers do with a filter's "absent". Caching and eviction go on in all modes. */
public enum Mode {
    /** Load, without asking for a fence. */
    OFF,
    /** Load, and count whether the gate would have been right. */
    SHADOW,
    /** Reject the key, once a fence has confirmed it. */
    ENFORCE;

    public static Mode parse(String text) {
        return valueOf(text.toUpperCase(Locale.ROOT));
    }

    /** Parses a partition's {@code mode} field: the mode in effect, a space, and the configured one. */
    public static Mode inEffect(String field) {
        return field.isEmpty() ? ENFORCE : parse(field.substring(0, field.indexOf(' ')));
    }

    public String overriding(Mode configured) {
        return text() + " " + configured.text();
    }

    public String text() {
        return name().toLowerCase(Locale.ROOT);
    }
}
