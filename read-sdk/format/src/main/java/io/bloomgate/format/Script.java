package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Locale;

/** The Lua scripts, which are the only way in which a key of the layout is written. */
public enum Script {
    READ,
    ACQUIRE,
    RENEW,
    STORE,
    PUT,
    INVALIDATE,
    OUTDATE,
    UNCHANGED,
    CHANGES,
    MARK,
    READERS,
    FETCH,
    SNAPSHOT,
    LEAD,
    RESIGN,
    OBSERVE,
    CLAIM,
    WRITE,
    INTACT,
    ROWS,
    SHARE,
    STAGE,
    INSTALL,
    EXAMINE,
    HOLDER,
    COMPARE;

    private final String source = lua("common") + lua(name().toLowerCase(Locale.ROOT));

    @SuppressWarnings("deprecation") // Redis names scripts by SHA-1.
    private final String sha = Hashing.sha1().hashString(source, UTF_8).toString();

    public String source() {
        return source;
    }

    public String sha() {
        return sha;
    }

    private static String lua(String name) {
        try {
            return Resources.toString(Resources.getResource(Script.class, name + ".lua"), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
