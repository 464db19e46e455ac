package io.bloomgate.benchmark;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.net.PercentEscaper;
import java.util.regex.Pattern;

/** Where the user's servers are. Passwords come apart from the URLs, which a command line shows to everyone. */
record Addresses(String jdbcUrl, String user, String databasePassword, String redisUrl, String redisPassword) {
    private static final Pattern JDBC = Pattern.compile("(jdbc:mysql://[^/?@,]+)/?(\\?.*)?");
    private static final Pattern FORBIDDEN_OPTION = Pattern.compile("(?i)(password\\d*|dbname)=");
    private static final Pattern REDIS = Pattern.compile("rediss?://[^/?@,]+(/\\d*)?");

    Addresses {
        checkArgument(
                JDBC.matcher(jdbcUrl).matches()
                        && !FORBIDDEN_OPTION.matcher(jdbcUrl).find(),
                "--database must be jdbc:mysql://HOST:PORT, with no schema and no password. Options may follow a '?'.");
        checkArgument(REDIS.matcher(redisUrl).matches(), "--redis must be redis://HOST:PORT, with no password.");
    }

    /** An empty name gives the server without a schema. */
    String jdbcUrlOf(String schema) {
        return JDBC.matcher(jdbcUrl).replaceFirst("$1/" + schema + "$2");
    }

    String redisUrlWithPassword() {
        String escaped = new PercentEscaper("", false).escape(redisPassword);
        return redisPassword.isEmpty() ? redisUrl : redisUrl.replace("://", "://:" + escaped + "@");
    }

    @Override
    public String toString() {
        return jdbcUrl + " and " + redisUrl;
    }
}
