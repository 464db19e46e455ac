package io.bloomgate.sdk.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.Closeable;
import java.sql.CallableStatement;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Set;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;

class JdbcProxyTest {
    interface Pool extends DataSource, Closeable {}

    private final FakeJdbc jdbc = new FakeJdbc();

    @Test
    void unwrapKeepsTheWatchWhereItCan() throws SQLException {
        Pool pool = jdbc.driver(Pool.class);
        DataSource watched = WatchedDataSource.of(pool, Observer.of(jdbc.writes()));
        Connection connection = watched.getConnection();

        assertThat(watched.unwrap(DataSource.class) == watched).isTrue();
        assertThat(watched.unwrap(Pool.class) == pool).isTrue();
        assertThat(connection.unwrap(Connection.class) == connection).isTrue();
        assertThat(watched.isWrapperFor(Pool.class)).isTrue();
        assertThat(watched.isWrapperFor(String.class)).isFalse();
        SQLException drivers = jdbc.fail("unwrap");
        assertThatThrownBy(() -> connection.unwrap(String.class)).isSameAs(drivers);
    }

    @Test
    void aStatementIsOfItsKindAndLeadsBackToTheWatchedConnection() throws SQLException {
        Connection connection = jdbc.connection(true);
        Statement plain = connection.createStatement();

        assertThat(plain).isNotInstanceOf(PreparedStatement.class);
        assertThat(connection.prepareStatement("DO 1")).isNotInstanceOf(CallableStatement.class);
        assertThat(plain.getConnection()).isSameAs(connection);
    }

    @Test
    void eachEqualsOnlyItself() throws SQLException {
        Connection connection = jdbc.connection(true);

        assertThat(Set.of(connection, jdbc.connection(true), jdbc.watched()).contains(connection))
                .isTrue();
        assertThat(connection.equals(WatchedConnection.targetOf(connection))).isFalse();
    }

    @Test
    void aDataSourceCanBeClosedOnlyIfItsTargetCan() throws Exception {
        assertThat(jdbc.watched()).isNotInstanceOf(AutoCloseable.class);

        ((AutoCloseable) WatchedDataSource.of(jdbc.driver(Pool.class), Observer.of(jdbc.writes()))).close();

        assertThat(jdbc.takeEvents()).containsExactly("close");
    }

    @Test
    void everyWayToAConnectionIsWatched() throws SQLException {
        jdbc.watched().getConnection("user", "password").createStatement().execute("TRUNCATE posts");
        jdbc.watched()
                .createConnectionBuilder()
                .user("user")
                .build()
                .createStatement()
                .execute("TRUNCATE posts");

        assertThat(jdbc.takeEvents()).containsExactly("soon", "soon");
    }
}
