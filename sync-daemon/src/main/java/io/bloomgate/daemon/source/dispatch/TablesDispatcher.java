package io.bloomgate.daemon.source.dispatch;

import com.google.common.base.CharMatcher;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.sql.StatementEffect;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Tables;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Predicate;

/**
 * Tells the filter of {@link Tables} which kinds of change each event makes. It reads no row and needs no inspection.
 * The {@link EventDispatcher}'s lock guards it.
 *
 * <p>A kind of change is reported once for each transaction, at its first event. That is late enough: the binlog gets a
 * transaction whole, so any end of it that is read from then on lies beyond the commit.
 */
final class TablesDispatcher {
    /** Beyond this, a transaction's changes may be reported twice. */
    private static final int MAX_REMEMBERED = 4096;

    private record RowChange(TableName table, RowEvent.Change change) {}

    private final TablesSubscriber.Listener listener;
    private final ChangeSink sink;
    private final Predicate<TableName> isUnrelated;

    /** Its own, so that a transaction on any table does not use up the filters' room, or delay their visibility. */
    private final XaTransactions xa;

    private final Set<RowChange> reported = new HashSet<>();

    /** {@code isUnrelated}: whether a statement-form write to a table reaches no other. */
    TablesDispatcher(
            TablesSubscriber.Listener listener,
            PrimaryVisibility visibility,
            Predicate<TableName> isUnrelated,
            ChangeSink sink) {
        this.listener = listener;
        this.sink = sink;
        this.isUnrelated = isUnrelated;
        this.xa = new XaTransactions(() -> sink.add(listener::allChanged), visibility::noteXaCommit);
    }

    void beginTransaction() {
        reported.clear();
        xa.beginTransaction();
    }

    void onRows(TableName table, RowEvent.Change change) {
        if (reported.size() == MAX_REMEMBERED) {
            reported.clear();
        }
        if (reported.add(new RowChange(table, change))) {
            touch(Tables.anyChange(table.schema(), table.table()));
            if (change == RowEvent.Change.DELETE) {
                touch(Tables.deletes(table.schema(), table.table()));
            } else if (change == RowEvent.Change.UPDATE) {
                touch(Tables.updates(table.schema(), table.table()));
            }
        }
    }

    void onStatement(Query query, Set<StatementEffect> effects) throws InterruptedException {
        xa.onStatement(query.sql());
        effects.forEach(effect -> apply(effect, query));
    }

    private void apply(StatementEffect effect, Query query) {
        if (effect instanceof StatementEffect.Creates create) {
            onDdl(Set.of(create.table()), query);
        } else if (effect instanceof StatementEffect.Alters alter) {
            onDdl(Set.of(alter.table()), query);
        } else if (effect instanceof StatementEffect.Drops drop) {
            onDdl(drop.tables(), query);
        } else if (effect instanceof StatementEffect.Replaces replace) {
            onDdl(replace.tables(), query);
        } else if (effect instanceof StatementEffect.ChangesGrants) {
            touch(Tables.DEFINITIONS);
        } else if (effect instanceof StatementEffect.WritesOnly write) {
            touchEveryKind(Set.of(write.table()), query);
        } else if (effect instanceof StatementEffect.Writes write
                && write.targets().stream().allMatch(isUnrelated)) {
            touchEveryKind(write.targets(), query);
        } else if (!(effect instanceof StatementEffect.Harmless)) {
            onUnknownChange();
        }
    }

    private void onDdl(Set<TableName> tables, Query query) {
        touchEveryKind(tables, query);
        touch(Tables.DEFINITIONS);
    }

    private void touchEveryKind(Set<TableName> tables, Query query) {
        // In another character set, the daemon may decode a name differently from the server.
        boolean mayBeGarbled = !query.isUtf8()
                && tables.stream().anyMatch(table -> !CharMatcher.ascii().matchesAllOf(table.toString()));
        if (tables.isEmpty() || mayBeGarbled) {
            onUnknownChange();
            return;
        }
        for (TableName table : tables) {
            touch(Tables.anyChange(table.schema(), table.table()));
            touch(Tables.deletes(table.schema(), table.table()));
            touch(Tables.updates(table.schema(), table.table()));
        }
    }

    /** Any table may have changed, in its rows or its definition. */
    void onUnknownChange() {
        reportNowAndAtXaCommit(listener::allChanged);
    }

    void pass(Checkpoint checkpoint) {
        reported.clear();
        sink.add(() -> listener.reached(checkpoint));
    }

    private void touch(String change) {
        KeyHash key = Tables.key(change);
        reportNowAndAtXaCommit(() -> listener.touched(key));
    }

    private void reportNowAndAtXaCommit(FilterStep change) {
        sink.add(change);
        xa.repeatAtCommit(() -> sink.add(change));
    }
}
