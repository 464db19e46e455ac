package io.bloomgate.e2e.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Flavour;
import io.bloomgate.testkit.Installed;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class DatabaseIT {
    @ParameterizedTest
    @EnumSource(names = {"MARIADB", "MYSQL_8_4"})
    void aPromotedReplicaHasThePrimarysRowsAndKeepsThemThroughACrash(Flavour flavour) throws SQLException {
        try (Database primary = Database.start(Installed.orSkip(flavour));
                Database replica = Database.start(flavour)) {
            primary.createSchema("blog");
            primary.execute("CREATE TABLE posts (id BIGINT PRIMARY KEY)");
            primary.seed("posts", LongStream.range(0, 6_000), Long::toString);
            assertThat(primary.globalStatus("Com_insert")).isEqualTo(2);

            replica.replicateFrom(primary);
            primary.kill();
            replica.promote();
            replica.execute("INSERT INTO posts VALUES (-1)");
            replica.kill();
            replica.startAgain();

            assertThat(replica.queryLong("SELECT COUNT(*) FROM posts")).isEqualTo(6_001);
            try (Connection readOnly =
                            DriverManager.getConnection(replica.jdbcUrl(), Database.USER, Database.PASSWORD);
                    Statement statement = readOnly.createStatement()) {
                assertThatThrownBy(() -> statement.execute("DELETE FROM posts")).hasMessageContaining("denied");
            }
        }
    }

    @Test
    void aServerThatCannotStartFailsWithItsLog() {
        Flavour flavour = Installed.orSkip(Flavour.MARIADB);
        assertThatThrownBy(() -> Database.start(flavour, "--no-such-option")).hasMessageContaining("no-such-option");
    }
}
