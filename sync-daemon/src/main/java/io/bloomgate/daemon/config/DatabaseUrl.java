package io.bloomgate.daemon.config;

import com.mysql.cj.conf.ConnectionUrl;
import com.mysql.cj.conf.DefaultPropertySet;
import com.mysql.cj.conf.HostInfo;
import com.mysql.cj.conf.PropertyKey;
import com.mysql.cj.conf.PropertySet;
import com.mysql.cj.exceptions.CJException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import org.eclipse.microprofile.config.Config;

/** The data source's URL and account, as the JDBC driver reads them. The binlog connection uses them too. */
public final class DatabaseUrl {
    private static final String URL = "quarkus.datasource.jdbc.url";
    private static final String DRIVER_OPTIONS = "quarkus.datasource.jdbc.additional-jdbc-properties.";
    private static final String EXAMPLE = "jdbc:mysql://127.0.0.1:3306/blog";

    private final HostInfo host;

    public DatabaseUrl(Config config) {
        String url = config.getOptionalValue(URL, String.class)
                .orElseThrow(() -> new Refusal(URL + " is not set. Set it like this: " + EXAMPLE));
        Properties account = new Properties();
        for (String key : config.getPropertyNames()) {
            if (key.startsWith(DRIVER_OPTIONS)) {
                String option = key.substring(DRIVER_OPTIONS.length()).replace("\"", "");
                config.getOptionalValue(key, String.class).ifPresent(value -> account.setProperty(option, value));
            }
        }
        config.getOptionalValue("quarkus.datasource.username", String.class)
                .ifPresent(user -> account.setProperty("user", user));
        config.getOptionalValue("quarkus.datasource.password", String.class)
                .ifPresent(password -> account.setProperty("password", password));
        // Neither message repeats the URL, which may hold a password.
        ConnectionUrl parsed;
        try {
            parsed = ConnectionUrl.getConnectionUrlInstance(url, account);
        } catch (CJException | IllegalArgumentException e) {
            throw new Refusal(URL + " is not a MySQL URL. Write it like this, for MariaDB too: " + EXAMPLE);
        }
        if (parsed.getType() != ConnectionUrl.Type.SINGLE_CONNECTION) {
            throw new Refusal(URL + " names several servers. Give the one address that leads to the primary.");
        }
        host = parsed.getMainHost();
        if (user().isEmpty()) {
            throw new Refusal("quarkus.datasource.username is not set. Set it to the daemon's database account.");
        }
    }

    private DatabaseUrl(HostInfo host) {
        this.host = host;
    }

    /** The URL of another server, with this account and these options but no schema, which that server may lack. */
    DatabaseUrl at(String otherHost, int otherPort) {
        Map<String, String> options = new HashMap<>(host.getHostProperties());
        options.remove(PropertyKey.DBNAME.getKeyName());
        return new DatabaseUrl(new HostInfo(() -> "", otherHost, otherPort, user(), password(), options));
    }

    public HostInfo hostInfo() {
        return host;
    }

    public String host() {
        return host.getHost();
    }

    public int port() {
        return host.getPort();
    }

    public String address() {
        return host.getHostPortPair();
    }

    /** Empty if the URL names none. */
    public String schema() {
        return host.getDatabase();
    }

    public String user() {
        return host.getUser() == null ? "" : host.getUser();
    }

    public String password() {
        return host.getPassword() == null ? "" : host.getPassword();
    }

    /** All driver options, with their defaults, and with the older TLS options translated into {@code sslMode}. */
    public PropertySet options() {
        PropertySet options = new DefaultPropertySet();
        options.initializeProperties(host.exposeAsProperties());
        return options;
    }
}
