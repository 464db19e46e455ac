package io.bloomgate.daemon.publish;

import com.google.common.base.CharMatcher;
import io.bloomgate.format.Layout;

/** What an operator can do about an error from Redis. */
public final class RedisErrors {
    private RedisErrors() {}

    /** Whether Redis has turned the daemon's user away, so that waiting will not help. */
    public static boolean isRefusal(String error) {
        return isAboutLogin(error) || isAboutPermissions(error);
    }

    public static String explain(String error) {
        String words = CharMatcher.is('.').trimTrailingFrom(error);
        if (isAboutLogin(error)) {
            return "Redis refused the daemon (" + words + "). Check quarkus.redis.hosts and quarkus.redis.password.";
        }
        if (isAboutPermissions(error)) {
            return "Redis refused the daemon (" + words + "). Its ACL LOG names what was denied. Give the user the"
                    + " commands on the manual's security page, and the keys and channels of bloomgate.key-prefix.";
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
