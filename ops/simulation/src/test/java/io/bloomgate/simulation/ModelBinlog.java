package io.bloomgate.simulation;

import com.google.common.collect.Sets;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.binlog.Wire;
import io.bloomgate.daemon.source.dispatch.InspectionResult;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.simulation.Table.Row;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

/** One binlog file of real events, in MySQL's or MariaDB's order, and the layout of the tables at its end. */
final class ModelBinlog {
    static final BinlogPosition START = new BinlogPosition("binlog.1", 100);

    final ServerInfo server;

    /** By the offset at which each begins. */
    private final Map<Long, byte[]> events = new HashMap<>();

    private final Set<Long> transactionEnds = new HashSet<>();
    private final Wire wire = new Wire(this::append, START.offset());
    private Schemas schemas;
    private long purgedUpTo;

    ModelBinlog(boolean isMariaDb) {
        server = new ServerInfo("server", 1, isMariaDb, false);
        schemas = new Schemas(server, Set.of());
    }

    private void append(byte[] event) {
        events.put(wire.offset() - event.length, event);
    }

    BinlogPosition end() {
        return new BinlogPosition(START.file(), wire.offset());
    }

    byte[] eventAt(long offset) {
        return events.get(offset);
    }

    boolean endsTransaction(long offset) {
        return transactionEnds.contains(offset);
    }

    void purge() {
        purgedUpTo = wire.offset();
    }

    boolean isPurged(long offset) {
        return offset < purgedUpTo;
    }

    InspectionResult inspect(Filter filter) {
        return new InspectionResult(end(), end(), schemas.inspect(filter), null);
    }

    void commit(Transaction transaction, boolean asStatements) {
        logged(() -> {
            begin("BEGIN");
            changes(transaction, asStatements);
            wire.send(Wire.XID, 0);
        });
    }

    void prepare(String xid, Transaction transaction, boolean asStatements) {
        logged(() -> {
            begin("XA START " + xid);
            changes(transaction, asStatements);
            wire.statement("XA END " + xid, Wire.UTF8);
            wire.send(Wire.XA_PREPARE, 0);
        });
    }

    void statement(String sql) {
        logged(() -> wire.statement(sql, Wire.UTF8));
    }

    /** Moves the table's version column to the front, or back again. */
    void moveColumns(Table table) {
        String place = schemas.versionFirst().contains(table)
                ? "AFTER " + table.columns.get(table.columns.size() - 2)
                : "FIRST";
        statement("ALTER TABLE " + table.name.table() + " MODIFY version BIGINT NOT NULL " + place);
        schemas = new Schemas(server, Set.copyOf(Sets.symmetricDifference(schemas.versionFirst(), Set.of(table))));
    }

    private void logged(Runnable transaction) {
        wire.send(Wire.GTID, 0);
        transaction.run();
        transactionEnds.add(wire.offset());
    }

    /** MariaDB's GTID event stands for this statement. */
    private void begin(String sql) {
        if (!server.mariaDb()) {
            wire.statement(sql, Wire.UTF8);
        }
    }

    private void changes(Transaction transaction, boolean asStatements) {
        for (Transaction.Change change : transaction.changes) {
            String table = change.table().name.table();
            if (asStatements) {
                // The daemon reads no more of a statement than its table.
                wire.statement("REPLACE INTO " + table + " SELECT * FROM incoming", Wire.UTF8);
            } else {
                RowEvent.Change kind = change.before() == null
                        ? RowEvent.Change.INSERT
                        : change.after() == null ? RowEvent.Change.DELETE : RowEvent.Change.UPDATE;
                wire.rows(
                        kind,
                        table,
                        Stream.of(change.before(), change.after())
                                .filter(Objects::nonNull)
                                .map(this::image)
                                .toArray(long[][]::new));
            }
        }
    }

    private long[] image(Row row) {
        return schemas.layout(row.key().table()).stream().mapToLong(row::cell).toArray();
    }
}
