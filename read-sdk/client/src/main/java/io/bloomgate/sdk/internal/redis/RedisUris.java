package io.bloomgate.sdk.internal.redis;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.net.HostAndPort;
import io.lettuce.core.RedisURI;
import java.time.Duration;
import java.util.regex.Pattern;

/** Parses and copies Redis URIs, without showing a password or changing a caller's object. */
public final class RedisUris {
    /** Finds an unescaped delimiter in a password. Lettuce would take the rest for the host, and log it. */
    private static final Pattern PASSWORD_PAST_THE_HOST = Pattern.compile("://.*[/?#@].*@");

    private RedisUris() {}

    public static RedisURI parse(String url) {
        try {
            checkArgument(!PASSWORD_PAST_THE_HOST.matcher(url).find());
            return RedisURI.create(url.strip());
        } catch (RuntimeException malformed) {
            // Lettuce's message repeats the URL, password and all.
            throw new IllegalArgumentException("The Redis URL is malformed. Write it as redis://[[user]:password@]host"
                    + "[:port][/database], and percent-encode special characters in the password.");
        }
    }

    /** The URI of a primary that Sentinels have named, with the login, database and TLS of their URI. */
    static RedisURI at(HostAndPort primary, RedisURI sentinels) {
        RedisURI direct = withTimeout(sentinels, sentinels.getTimeout());
        direct.getSentinels().clear();
        direct.setSentinelMasterId(null);
        direct.setHost(primary.getHost());
        direct.setPort(primary.getPort());
        return direct;
    }

    /** Copies by hand, since {@code RedisURI.builder(source)} leaves the Sentinels out. */
    static RedisURI withTimeout(RedisURI source, Duration timeout) {
        RedisURI copy = new RedisURI();
        copy.setHost(source.getHost());
        copy.setPort(source.getPort());
        copy.setSocket(source.getSocket());
        copy.setDatabase(source.getDatabase());
        copy.setClientName(source.getClientName());
        copy.setSentinelMasterId(source.getSentinelMasterId());
        copy.applySsl(source);
        copy.applyAuthentication(source);
        copy.setTimeout(timeout);
        source.getSentinels().forEach(sentinel -> copy.getSentinels().add(withTimeout(sentinel, timeout)));
        return copy;
    }
}
