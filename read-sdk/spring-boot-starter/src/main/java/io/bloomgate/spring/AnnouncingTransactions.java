package io.bloomgate.spring;

import com.google.common.collect.MapMaker;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.sdk.WriteScope;
import java.util.Map;
import javax.sql.DataSource;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;
import org.springframework.transaction.TransactionManager;
import org.springframework.transaction.support.AbstractPlatformTransactionManager;

/**
 * Puts a {@link WriteScope} around each transaction of one manager, so that only the outermost waits. If the manager's
 * connections may not be watched, each commit of a read-write transaction counts as a write. Spring has had such
 * listeners since 6.1; before that, the watched connections alone decide.
 */
final class AnnouncingTransactions implements TransactionExecutionListener {
    private final Bloomgate gate;
    private final boolean isWatched;
    private final Map<TransactionExecution, WriteScope> scopes =
            new MapMaker().weakKeys().makeMap();

    private AnnouncingTransactions(Bloomgate gate, boolean isWatched) {
        this.gate = gate;
        this.isWatched = isWatched;
    }

    static void install(Bloomgate gate, Statements statements, ListableBeanFactory beans) {
        for (TransactionManager manager : beans.getBeanProvider(TransactionManager.class)) {
            if (manager instanceof AbstractPlatformTransactionManager blocking) {
                boolean isWatched = !hasDataSourceThatIsNoBean(blocking, beans) && !statements.mayMissReads(false);
                blocking.addListener(new AnnouncingTransactions(gate, isWatched));
            }
        }
    }

    /** The managers for JDBC, JPA and Hibernate each have this field, and share no type that gives it. */
    private static boolean hasDataSourceThatIsNoBean(TransactionManager manager, ListableBeanFactory beans) {
        DirectFieldAccessor fields = new DirectFieldAccessor(manager);
        return fields.isReadableProperty("dataSource")
                && fields.getPropertyValue("dataSource") instanceof DataSource own
                && beans.getBeanProvider(DataSource.class).stream().noneMatch(own::equals);
    }

    @Override
    public void beforeBegin(TransactionExecution transaction) {
        scopes.put(transaction, gate.writeScope());
    }

    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
        if (failure != null) {
            end(transaction, false);
        } else {
            UnknownOutcome.on(transaction, () -> afterCommit(transaction, null));
        }
    }

    /** A commit that failed may have gone through all the same. */
    @Override
    public void afterCommit(TransactionExecution transaction, @Nullable Throwable failure) {
        end(transaction, !isWatched && !transaction.isReadOnly());
    }

    @Override
    public void afterRollback(TransactionExecution transaction, @Nullable Throwable failure) {
        end(transaction, false);
    }

    /** Spring tells its listeners before it gives the connection back. */
    private void end(TransactionExecution transaction, boolean mayHaveUnseenWrite) {
        WriteScope scope = scopes.remove(transaction);
        if (scope != null && mayHaveUnseenWrite) {
            scope.noteCommit();
            scope.close();
        } else if (scope != null) {
            scope.closeBeforeConnection();
        }
    }
}
