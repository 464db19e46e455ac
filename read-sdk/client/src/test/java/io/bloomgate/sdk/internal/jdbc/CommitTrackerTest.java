package io.bloomgate.sdk.internal.jdbc;

import static java.sql.ResultSet.CONCUR_UPDATABLE;
import static java.sql.ResultSet.TYPE_FORWARD_ONLY;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Which calls are commits. Each is followed by a "soon". */
class CommitTrackerTest {
    private static final String WRITE = "UPDATE posts SET title = 'a'";

    private final FakeJdbc jdbc = new FakeJdbc();

    @Test
    void eachWayToRunAWriteCommitsUnderAutocommit() throws SQLException {
        Connection connection = jdbc.connection(true);

        connection.createStatement().execute(WRITE);
        connection.createStatement().executeLargeUpdate(WRITE, Statement.RETURN_GENERATED_KEYS);
        connection.prepareStatement(WRITE, new int[] {1}).executeUpdate();
        connection.prepareStatement("DELETE FROM posts RETURNING id").executeQuery();
        connection.prepareCall("{call archive()}").execute();

        assertThat(jdbc.takeEvents()).hasSize(5).containsOnly("soon");
    }

    @Test
    void aBatchCommitsWhenItRunsAndOnlyWithWhatItHolds() throws SQLException {
        Connection connection = jdbc.connection(true);
        PreparedStatement prepared = connection.prepareStatement(WRITE);
        Statement plain = connection.createStatement();
        prepared.executeBatch();
        prepared.addBatch();
        prepared.addBatch();
        plain.addBatch(WRITE);
        plain.clearBatch();
        plain.executeBatch();
        plain.addBatch("DO 1");
        plain.addBatch(WRITE);
        assertThat(jdbc.takeEvents()).isEmpty();

        prepared.executeBatch();
        plain.executeLargeBatch();
        plain.executeBatch();

        assertThat(jdbc.takeEvents()).containsExactly("soon", "soon");
    }

    @Test
    void aCallThatFailsMayHaveCommitted() throws SQLException {
        Statement batch = jdbc.connection(true).createStatement();
        batch.addBatch(WRITE);
        SQLException ofBatch = jdbc.fail("executeBatch");
        assertThatThrownBy(batch::executeBatch).isSameAs(ofBatch);
        assertThat(jdbc.takeEvents()).containsExactly("soon");

        Connection connection = written();
        SQLException ofCommit = jdbc.fail("commit");
        assertThatThrownBy(connection::commit).isSameAs(ofCommit);
        assertThat(jdbc.takeEvents()).containsExactly("soon");

        jdbc.fail("");
        connection.commit();
        assertThat(jdbc.takeEvents()).as("and its repeat may too").containsExactly("soon");
    }

    @Test
    void aTransactionCommitsOnce() throws SQLException {
        Connection connection = written();
        connection.rollback(connection.setSavepoint());
        assertThat(jdbc.takeEvents()).isEmpty();

        connection.commit();
        connection.commit();
        connection.setAutoCommit(true);

        assertThat(jdbc.takeEvents()).containsExactly("soon");
    }

    @Test
    void turningAutocommitOnCommits() throws SQLException {
        written().setAutoCommit(true);

        assertThat(jdbc.takeEvents()).containsExactly("soon");
    }

    @ParameterizedTest
    @ValueSource(strings = {"COMMIT", "BEGIN", "ALTER TABLE posts FORCE", "CALL archive()", "SET autocommit = 1"})
    void aStatementThatCommitsByItselfCountsDespiteARollback(String sql) throws SQLException {
        try (Connection connection = written()) {
            connection.createStatement().execute(sql);
            connection.rollback();
        }

        assertThat(jdbc.takeEvents()).containsExactly("soon", "close", "announce", "wait");
    }

    @Test
    void aTransactionThatWasBegunAsTextIsAnnouncedAfterItsCommit() throws SQLException {
        Statement statement = jdbc.connection(true).createStatement();
        statement.execute("BEGIN");
        statement.execute(WRITE);
        jdbc.takeEvents();

        statement.execute("COMMIT");

        assertThat(jdbc.takeEvents()).containsExactly("soon");
    }

    @Test
    void rollbacksAndReadsAnnounceNothing() throws SQLException {
        try (Connection rolledBack = written();
                Connection rolledBackByText = written();
                Connection reading = jdbc.connection(false);
                Connection plain = jdbc.connection(true)) {
            rolledBack.rollback();
            rolledBackByText.createStatement().execute("ROLLBACK");
            reading.prepareStatement("SELECT 1").executeQuery();
            reading.prepareStatement(WRITE);
            reading.commit();
            plain.createStatement().execute("SELECT 1");
        }

        assertThat(jdbc.takeEvents()).containsOnly("close");
    }

    @Test
    void anUpdatableResultCommitsWhenItsRowIsWritten() throws SQLException {
        Connection connection = jdbc.connection(true);
        Statement statement = connection.createStatement(TYPE_FORWARD_ONLY, CONCUR_UPDATABLE);
        ResultSet ofPlain = statement.executeQuery("SELECT * FROM posts");
        ResultSet ofPrepared = connection
                .prepareStatement("SELECT * FROM posts", TYPE_FORWARD_ONLY, CONCUR_UPDATABLE)
                .executeQuery();
        ofPlain.updateString(2, "a");
        assertThat(jdbc.takeEvents()).isEmpty();

        ofPlain.updateRow();
        ofPlain.insertRow();
        ofPrepared.deleteRow();

        assertThat(jdbc.takeEvents()).containsExactly("soon", "soon", "soon");
        assertThat(ofPlain.getStatement()).isSameAs(statement);
    }

    private Connection written() throws SQLException {
        Connection connection = jdbc.connection(false);
        connection.createStatement().execute(WRITE);
        return connection;
    }
}
