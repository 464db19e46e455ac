package io.bloomgate.daemon.source.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.daemon.config.Refusal;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class DialectTest {
    @ParameterizedTest
    @CsvSource({
        "8.0.19, SHOW MASTER STATUS, SHOW SLAVE STATUS, SHOW SLAVE HOSTS",
        "8.0.21-12, SHOW MASTER STATUS, SHOW SLAVE STATUS, SHOW SLAVE HOSTS",
        "8.0.22, SHOW MASTER STATUS, SHOW REPLICA STATUS, SHOW REPLICAS",
        "8.1.0, SHOW MASTER STATUS, SHOW REPLICA STATUS, SHOW REPLICAS",
        "8.2.0-google, SHOW BINARY LOG STATUS, SHOW REPLICA STATUS, SHOW REPLICAS",
        "26.7.0, SHOW BINARY LOG STATUS, SHOW REPLICA STATUS, SHOW REPLICAS",
        "10.11.19-MariaDB-log, SHOW MASTER STATUS, SHOW SLAVE STATUS, SHOW SLAVE HOSTS"
    })
    void eachVersionIsAskedInItsOwnWords(String version, String binlogEnd, String replicaStatus, String replicas) {
        assertThat(Dialect.of(version))
                .extracting(Dialect::binlogEnd, Dialect::replicaStatus, Dialect::replicas)
                .containsExactly(binlogEnd, replicaStatus, replicas);
    }

    @ParameterizedTest
    @ValueSource(strings = {"5.7.44-log", "8.0.18", "8.0.2", "10.4.34-MariaDB", "5.5.68-MariaDB", "unknown", ""})
    void anOlderOrUnreadableVersionIsRefused(String version) {
        assertThatThrownBy(() -> Dialect.of(version))
                .isInstanceOf(Refusal.class)
                .hasMessageEndingWith("Use MySQL 8.0.19 or later, or MariaDB 10.5 or later.");
    }
}
