package io.bloomgate.sdk.internal.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

/** When a thread waits. */
class PendingWritesTest {
    private final FakeJdbc jdbc = new FakeJdbc();
    private final PendingWrites writes = jdbc.writes();

    @Test
    void itWaitsOnceAfterTheRealClose() throws SQLException {
        Connection connection = committed();
        write(connection).commit();

        connection.close();
        connection.close();

        assertThat(jdbc.takeEvents()).containsExactly("soon", "soon", "close", "announce", "wait", "close");
    }

    @Test
    void anotherTransactionPutsTheWaitOffButAnOpenConnectionDoesNot() throws SQLException {
        write(jdbc.connection(true));
        jdbc.connection(false);
        Connection outer = jdbc.connection(false);
        outer.createStatement().execute("SELECT 1");

        committed().close();
        outer.rollback();
        assertThat(jdbc.takeWaits()).isZero();

        outer.close();
        assertThat(jdbc.takeWaits()).isOne();
    }

    @Test
    void aTransactionThatAnotherThreadEndsNoLongerCounts() throws Exception {
        Connection handedOver = write(jdbc.connection(false));
        elsewhere(() -> {
            handedOver.rollback();
            return handedOver;
        });

        committed().close();

        assertThat(jdbc.takeWaits()).isOne();
    }

    @Test
    void ofNestedConnectionsOnlyTheOutermostWaits() throws SQLException {
        Connection inner = committed();
        Connection own = jdbc.driver(Connection.class);
        Connection routing = Reflection.newProxy(Connection.class, (proxy, method, arguments) -> {
            method.invoke(inner, arguments);
            return method.invoke(own, arguments);
        });

        WatchedConnection.of(routing, Observer.of(jdbc.writes())).close();

        assertThat(jdbc.takeEvents()).containsExactly("soon", "close", "close", "announce", "wait");
    }

    @Test
    void aLoopOfAutocommitWritesWaitsFiveTimesASecondButTransactionsAlways() throws SQLException {
        for (int nth = 0; nth < 10_000; nth++) {
            write(jdbc.connection(true)).close();
            jdbc.clock().pass(Duration.ofMillis(1));
        }
        assertThat(jdbc.takeWaits()).as("five at once, then five a second").isEqualTo(5 + 49);

        for (int nth = 0; nth < 100; nth++) {
            committed().close();
        }
        assertThat(jdbc.takeWaits()).isEqualTo(100);
    }

    @Test
    void slowWaitsTakeAFiftiethOfALoopsTimeButAWriteAfterAPauseAlwaysWaits() throws SQLException {
        jdbc.waitTakes(Duration.ofMillis(40));
        for (int nth = 0; nth < 10_000; nth++) {
            write(jdbc.connection(true)).close();
            jdbc.clock().pass(Duration.ofMillis(1));
        }
        assertThat(jdbc.takeWaits()).as("in 10 s").isEqualTo(6);

        for (int nth = 0; nth < 10; nth++) {
            jdbc.clock().pass(Duration.ofMillis(200));
            write(jdbc.connection(true)).close();
        }
        assertThat(jdbc.takeWaits()).isEqualTo(10);
    }

    @Test
    void aWriteThatWasNotWaitedForStillShowsInItsThreadsReads() throws SQLException {
        useUpAutocommitWaits();
        write(jdbc.connection(true)).close();
        jdbc.clock().pass(Duration.ofSeconds(1));
        jdbc.connection(true).close();
        assertThat(jdbc.takeWaits()).isZero();

        assertThat(writes.announceOwn()).isNotDone();
    }

    @Test
    void aReadBeginsTheAnnouncementThatTheWaitShares() throws Exception {
        assertThat(writes.announceOwn()).isNull();
        Connection connection = committed();
        assertThat(elsewhere(() -> writes.announceOwn() == null)).isTrue();

        assertThat(writes.announceOwn()).isNotDone().isSameAs(writes.announceOwn());
        connection.close();

        assertThat(writes.announceOwn()).isNull();
        assertThat(jdbc.takeEvents()).containsExactly("soon", "announce", "close", "wait");
    }

    @Test
    void aCommitAfterThatReadNeedsAnother() throws SQLException {
        Connection connection = committed();
        assertThat(writes.announceOwn()).isNotNull();

        write(connection).commit();
        connection.close();

        assertThat(jdbc.takeEvents()).containsExactly("soon", "announce", "soon", "close", "announce", "wait");
    }

    @Test
    void onlyTheOutermostScopeWaitsAndAlwaysDoes() throws SQLException {
        useUpAutocommitWaits();
        PendingWrites.Scope outer = writes.openScope();
        PendingWrites.Scope inner = writes.openScope();
        write(jdbc.connection(true)).close();
        inner.close(false);
        writes.openScope();
        assertThat(jdbc.takeWaits()).isZero();

        outer.close(false);
        assertThat(jdbc.takeWaits()).isOne();

        committed().close();
        assertThat(jdbc.takeWaits())
                .as("the scope that was left open has ended too")
                .isOne();
    }

    @Test
    void aScopeWithNoCommitDoesNothing() {
        writes.openScope().close(false);

        assertThat(jdbc.takeEvents()).isEmpty();
    }

    @Test
    void aScopeLeavesItsWaitOnlyToAConnectionThatIsStillOpen() throws SQLException {
        PendingWrites.Scope scope = writes.openScope();
        Connection outer = committed();
        committed().close();
        scope.close(true);
        assertThat(jdbc.takeWaits()).isZero();
        outer.close();
        assertThat(jdbc.takeWaits()).isOne();

        scope = writes.openScope();
        committed().close();
        scope.close(true);
        assertThat(jdbc.takeWaits()).isOne();
    }

    @Test
    void aWriteThatIsLeftToJtaIsAnnouncedAgainAfterItsCommit() throws SQLException {
        PendingWrites.Scope scope = writes.openScope();
        write(jdbc.connection(false)).close();
        assertThat(writes.announceOwn()).isNotNull();
        jdbc.takeEvents();
        scope.close(false);
        assertThat(jdbc.takeEvents()).containsExactly("announce", "wait");

        write(jdbc.connection(false)).close();
        assertThat(writes.announceOwn()).as("with no scope, by the next read").isNotNull();
    }

    @Test
    void aScopeCanCoverTheCommitsThatOtherThreadsHaveNotWaitedFor() throws Exception {
        elsewhere(this::committed);
        PendingWrites.Scope scope = writes.openScope();
        scope.includeOtherThreads();
        assertThat(scope.isPending()).as("from before it").isFalse();
        elsewhere(() -> {
            committed().close();
            writes.openScope();
            return committed();
        });
        assertThat(scope.isPending()).as("waited for, or in a scope").isFalse();
        PendingWrites.Scope plain = writes.openScope();

        elsewhere(this::committed);

        assertThat(plain.isPending()).isFalse();
        jdbc.takeEvents();
        scope.close(false);
        assertThat(jdbc.takeWaits()).isOne();
        elsewhere(this::committed);
        assertThat(scope.isPending()).as("a second time").isFalse();
        scope.includeOtherThreads();
        elsewhere(() -> {
            committed();
            scope.await();
            return scope;
        });
        assertThat(jdbc.takeWaits())
                .as("after its close, as for an asynchronous request")
                .isOne();
        assertThat(scope.isPending()).isFalse();
    }

    private void useUpAutocommitWaits() throws SQLException {
        for (int nth = 0; nth < 5; nth++) {
            write(jdbc.connection(true)).close();
        }
        jdbc.takeEvents();
    }

    private Connection committed() throws SQLException {
        Connection connection = write(jdbc.connection(false));
        connection.commit();
        return connection;
    }

    private static Connection write(Connection connection) throws SQLException {
        connection.createStatement().execute("DELETE FROM posts");
        return connection;
    }

    private static <T> T elsewhere(Callable<T> work) throws Exception {
        FutureTask<T> task = new FutureTask<>(work);
        new Thread(task).start();
        return task.get();
    }
}
