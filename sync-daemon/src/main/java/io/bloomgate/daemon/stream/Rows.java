package io.bloomgate.daemon.stream;

import com.github.shyiko.mysql.binlog.event.Event;
import com.github.shyiko.mysql.binlog.event.TableMapEventData;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.inspect.Cascade;
import io.bloomgate.daemon.inspect.KeyColumn;
import io.bloomgate.daemon.inspect.Table;
import io.bloomgate.format.KeyHash;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Gives filters the keys in row events, and checks against the raw event that the decoder has dropped none. */
final class Rows {
    private record Mapped(TableName name, int columns, List<Watch> watches) {}

    private final List<Watch> watches;
    private final boolean foldsNames;
    private final XaLedger xa;
    private final Map<Long, Mapped> mapped = new HashMap<>();
    private boolean misfit;

    Rows(List<Watch> watches, boolean foldsNames, XaLedger xa) {
        this.watches = watches;
        this.foldsNames = foldsNames;
        this.xa = xa;
    }

    /** Whether a row has not fitted its table's definition since this was last asked. */
    boolean takeMisfit() {
        boolean taken = misfit;
        misfit = false;
        return taken;
    }

    /** Each statement maps its tables anew. */
    void forgetTables() {
        mapped.clear();
    }

    void onTableMap(Event event, Decoder decoder) {
        TableMapEventData map = event.getData();
        TableName logged = new TableName(map.getDatabase(), map.getTable());
        TableName name = fold(logged);
        List<Watch> interested = watches.stream()
                .filter(watch -> watch.dependsOn(table -> fold(table).equals(name)))
                .toList();
        mapped.put(map.getTableId(), new Mapped(name, map.getColumnTypes().length, interested));
        if (interested.stream()
                .anyMatch(watch -> watch.table() != null && fold(watch.name()).equals(name))) {
            decoder.decode(event);
        }
    }

    void onRows(Event event, Decoder decoder) throws InterruptedException {
        RowImages images = RowImages.of(event.getData());
        Mapped source = mapped.get(images.tableId());
        if (source == null) {
            throw new BrokenHistory("A row event names no table.");
        }
        List<Decoder.RowChange> decoded = null;
        for (Watch watch : source.watches()) {
            cascade(watch, source, images);
            if (!fold(watch.name()).equals(source.name())) {
                continue;
            }
            Table table = watch.table();
            if (table == null || source.columns() != table.columns() || !images.haveColumns(table.columns())) {
                misfit |= table != null && source.columns() != table.columns();
                miss(
                        watch,
                        "a row of " + source.name() + " was logged with other columns than the table has,"
                                + " as under binlog_row_image=MINIMAL");
                continue;
            }
            decoded = decoded == null ? decoder.decode(event) : decoded;
            if (deliver(decoded, table.key(), watch.changes())
                    != images.countValues(table.key().index())) {
                misfit = true;
                miss(watch, "a row of " + source.name() + " could not be decoded");
            }
        }
    }

    /** Returns how many keys it found. */
    private long deliver(List<Decoder.RowChange> rows, KeyColumn column, Changes changes) throws InterruptedException {
        long keys = 0;
        for (Decoder.RowChange row : rows) {
            KeyHash before = key(row.before(), column);
            KeyHash after = key(row.after(), column);
            if (before != null) {
                keys++;
                touch(changes, before, false);
            }
            if (after != null) {
                keys++;
                if (!after.equals(before)) {
                    touch(changes, after, true);
                }
            }
        }
        return keys;
    }

    private static @Nullable KeyHash key(@Nullable Function<String, @Nullable Object> row, KeyColumn column) {
        Object value = row == null ? null : row.apply(column.name());
        return value == null ? null : KeyHash.of(column.fromStream(value));
    }

    private void touch(Changes changes, KeyHash key, boolean mayBeNew) throws InterruptedException {
        changes.touched(key, mayBeNew);
        xa.record(changes, key);
    }

    private void cascade(Watch watch, Mapped source, RowImages images) {
        for (Cascade cascade : watch.cascades()) {
            if (!fold(cascade.parent()).equals(source.name())) {
                continue;
            }
            if (cascade.onDelete() && images.isDelete()) {
                watch.changes().rowsChanged();
                xa.record(watch.changes(), null);
            } else if (cascade.onUpdate()
                    && images.isUpdate()
                    && (!images.haveColumns(source.columns()) || images.change(cascade.referenced()))) {
                miss(watch, "an update of " + source.name() + " cascaded through a foreign key");
            }
        }
    }

    private void miss(Watch watch, String reason) {
        watch.changes().missed(reason);
        xa.record(watch.changes(), null);
    }

    private TableName fold(TableName name) {
        return foldsNames ? name.lowerCase() : name;
    }
}
