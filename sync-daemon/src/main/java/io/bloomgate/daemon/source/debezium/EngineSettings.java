package io.bloomgate.daemon.source.debezium;

import io.bloomgate.daemon.config.DatabaseUrl;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import java.security.SecureRandom;
import java.util.Properties;
import org.apache.kafka.connect.storage.MemoryOffsetBackingStore;

/** Debezium's configuration. */
final class EngineSettings {
    private EngineSettings() {}

    static Properties of(String name, DatabaseUrl url, BinlogTls tls, PrimaryConnection primary) {
        boolean mariaDb = primary.server().mariaDb();
        Properties settings = new Properties();
        settings.put("name", name);
        settings.put("topic.prefix", name);
        settings.put(
                "connector.class", (mariaDb ? TappedMariaDbConnector.class : TappedMySqlConnector.class).getName());

        settings.put("database.hostname", url.host());
        settings.put("database.port", String.valueOf(url.port()));
        settings.put("database.user", url.user());
        settings.put("database.password", url.password());
        // Two clients with one id would push each other off the server.
        settings.put("database.server.id", String.valueOf(new SecureRandom().nextInt(1 << 30, Integer.MAX_VALUE)));
        settings.put("driver.connectionTimeZone", "UTC");
        settings.put("driver.socketTimeout", "10000");
        settings.put("connect.timeout.ms", "10000");
        settings.putAll(tls.engineSettings(mariaDb));

        // With an offset and a schema there is no snapshot: it streams from the given file and position.
        settings.put("snapshot.mode", "no_data");
        settings.put("snapshot.locking.mode", "none");
        settings.put("gtid.ignore.on.recovery", "true");
        settings.put("offset.storage", MemoryOffsetBackingStore.class.getName());
        settings.put("schema.history.internal", NoSchema.class.getName());
        settings.put("schema.history.internal.name", name);
        settings.put("include.schema.changes", "false");

        // A pattern that matches no name.
        settings.put("database.include.list", "(?!)");
        settings.put("record.processing.threads", "1");

        // The client's own reconnection can skip rows. The interval still sets the server's heartbeat, at 80 % of it.
        settings.put("connect.keep.alive", "false");
        settings.put("connect.keep.alive.interval.ms", "1250");
        settings.put("errors.max.retries", "0");
        settings.put("use.nongraceful.disconnect", "true");
        return settings;
    }
}
