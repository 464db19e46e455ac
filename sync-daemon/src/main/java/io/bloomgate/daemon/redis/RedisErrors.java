package io.bloomgate.daemon.redis;

import com.google.common.base.CharMatcher;
import io.bloomgate.daemon.config.ServerVersion;
import io.bloomgate.format.Layout;
import java.util.Optional;
import java.util.regex.Pattern;

/** What an operator can do about an error from Redis. */
public final class RedisErrors {
    /** The oldest version that the tests run. Valkey calls itself Redis 7.2. */
    private static final ServerVersion LEAST_VERSION = new ServerVersion(6, 0, 0);

    private static final Pattern VERSION = Pattern.compile("(?m)^redis_version:(.*)");
    private static final String UPGRADE = ", is not supported. Use Redis " + LEAST_VERSION + " or later.";

    private RedisErrors() {}

    /** An error message if the answer to {@code INFO} shows a server that is too old. */
    static Optional<String> ofVersion(String info) {
        return VERSION.matcher(info)
                .results()
                .findFirst()
                .flatMap(line -> ServerVersion.parse(line.group(1)))
                .filter(version -> version.isBefore(LEAST_VERSION))
                .map(version -> "Redis's version, " + version + UPGRADE);
    }

    /** Whether Redis is too old or has turned the daemon's user away, so that waiting will not help. */
    public static boolean isRefusal(String error) {
        return error.endsWith(UPGRADE) || isAboutLogin(error) || isAboutPermissions(error);
    }

    public static String explain(String error) {
        if (error.endsWith(UPGRADE)) {
            return error;
        }
        String words = CharMatcher.is('.').trimTrailingFrom(error);
        if (isAboutLogin(error)) {
            return "Redis refused the daemon (" + words + "). Check quarkus.redis.hosts and quarkus.redis.password.";
        }
        if (isAboutPermissions(error)) {
            return "Redis refused the daemon (" + words + "). Its ACL LOG names what was denied. Give the user the"
                    + " commands on the manual's security page, and the keys and channels of bloomgate.key-prefix.";
        }
        if (error.matches("Timeout \\d+ \\(ms\\) fired")) {
            return "Redis does not answer.";
        }
        return Layout.unknownVersionIn(error)
                .map(layout -> layout + ". Upgrade the daemon.")
                .orElse("Redis failed: " + error);
    }

    private static boolean isAboutLogin(String error) {
        return error.matches("(?s).*(NOAUTH|WRONGPASS|ERR AUTH).*");
    }

    private static boolean isAboutPermissions(String error) {
        return error.matches("(?s).*(NOPERM|user executing the script can't|ACL failure).*");
    }
}
