package io.bloomgate.daemon.source.dispatch;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.binlog.TableMap;
import io.bloomgate.daemon.source.binlog.UnreadableEventException;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.BinlogGapException;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads each row event once, for all filters that it concerns. The rows of other tables are not read. */
final class RowDispatcher {
    private static final int MAX_REMEMBERED_TABLES = 100_000;

    /**
     * How many choices of cells are tried as the key after DDL has moved columns. That is enough for a key of one
     * column in any InnoDB table.
     */
    private static final int MAX_GUESSES = 1024;

    /**
     * A server cuts a statement's rows into events of 8 KiB, and choosing their readers costs half as much as reading
     * them. So this many more events are read as if they were part of the first.
     */
    private static final int MAX_REUSES = 31;

    /** Those that the rows of one event go to. */
    private record Readers(
            RowEvent first, List<Subscription> concerned, Row.LargeCells large, List<RowEvent.Reader> all)
            implements RowEvent.Reader {
        boolean suit(RowEvent next) {
            return next.tableId() == first.tableId()
                    && next.change() == first.change()
                    && next.hasAllColumns() == first.hasAllColumns();
        }

        @Override
        public void read(@Nullable Row before, @Nullable Row after) throws InterruptedException {
            for (int nth = 0; nth < all.size(); nth++) {
                all.get(nth).read(before, after);
            }
        }
    }

    private final List<Subscription> subscriptions;
    private final ServerInfo server;
    private final Map<Long, TableMap> mapped = new HashMap<>();

    /** By table, the filters whose settings name it. Matching their patterns is too slow for each event. */
    private final Cache<TableName, List<Subscription>> named =
            CacheBuilder.newBuilder().maximumSize(MAX_REMEMBERED_TABLES).build();

    /** By table, the filters whose joins name it. */
    private final Cache<TableName, List<Subscription>> joined =
            CacheBuilder.newBuilder().maximumSize(MAX_REMEMBERED_TABLES).build();

    private @Nullable Readers last;
    private int reuses;

    RowDispatcher(List<Subscription> subscriptions, ServerInfo server) {
        this.subscriptions = subscriptions;
        this.server = server;
    }

    /** Called as a transaction begins. Each statement in it sends its table maps again. */
    void forgetTables() {
        mapped.clear();
    }

    void onTableMap(TableMap map) {
        mapped.put(map.id(), map);
    }

    TableMap tableOf(RowEvent event) {
        TableMap map = mapped.get(event.tableId());
        if (map == null) {
            throw new BinlogGapException("A row event names no table.");
        }
        return map;
    }

    /** Call this when anything but a row event has happened. */
    void forgetReaders() {
        last = null;
    }

    void onRows(TableMap map, RowEvent event) throws IOException, InterruptedException {
        TableName name = server.fold(map.name());
        Readers readers = last != null && last.suit(event) && ++reuses <= MAX_REUSES ? last : null;
        List<Subscription> concerned = readers == null
                ? subscribersOf(name, refresh -> refresh.noteRows(name, event.change()))
                : readers.concerned();
        last = null;
        if (concerned.isEmpty()) {
            return;
        }
        try {
            if (readers == null) {
                readers = readersOf(new TableRows(name, map.formats(), event), concerned);
                reuses = 0;
            }
            if (!readers.all().isEmpty()) {
                event.forEach(map.formats(), readers.large(), readers);
            }
            last = readers;
        } catch (UnreadableEventException e) {
            concerned.forEach(
                    subscription -> subscription.miss("a row of " + name + " could not be decoded: " + e.getMessage()));
        }
    }

    /**
     * MariaDB has split a row event, and the pieces cannot be decoded. The row may be of any table that the transaction
     * has mapped, so the filters of all those have missed it.
     */
    void onFragment() {
        if (mapped.isEmpty()) {
            throw new BinlogGapException("A row event names no table.");
        }
        for (TableMap map : mapped.values()) {
            TableName name = server.fold(map.name());
            subscribersOf(name, refresh -> refresh.noteUnknownChange(name))
                    .forEach(subscription ->
                            subscription.miss("a transaction that wrote to " + name + " was logged in fragments,"
                                    + " which the daemon cannot read. Raise binlog_row_event_fragment_threshold above the"
                                    + " size of the largest row"));
        }
    }

    /**
     * The filters that must be given this table's changed rows. Besides, {@code note} is called for each schema refresh
     * under way, and a filter that skips rows which may concern it remembers that for an XA commit.
     */
    private List<Subscription> subscribersOf(TableName name, Consumer<SchemaRefresh> note) {
        List<Subscription> naming = naming(name);
        List<Subscription> joining = joining(name);
        List<Subscription> subscribers = new ArrayList<>();
        for (Subscription subscription : subscriptions) {
            SchemaTracker schemaTracker = subscription.schemaTracker();
            boolean isReached =
                    naming.contains(subscription) || joining.contains(subscription) || schemaTracker.isParent(name);
            SchemaRefresh refresh = schemaTracker.refresh();
            if (refresh != null && subscription.changes().isLive()) {
                note.accept(refresh);
            }
            boolean follows = isReached && subscription.changes().isLive();
            if (follows) {
                subscribers.add(subscription);
            }
            // A standby looks up no joins and no cascades.
            if (isReached ? !follows || !subscription.changes().evicts() : schemaTracker.mayHaveUnknownParents()) {
                subscription.passOver();
            }
        }
        return subscribers;
    }

    private List<Subscription> naming(TableName name) {
        return named.asMap().computeIfAbsent(name, this::subscriptionsNaming);
    }

    private List<Subscription> joining(TableName name) {
        return joined.asMap().computeIfAbsent(name, this::subscriptionsJoining);
    }

    private List<Subscription> subscriptionsNaming(TableName name) {
        return subscriptions.stream()
                .filter(subscription -> subscription.schemaTracker().isOwnTable(name))
                .toList();
    }

    private List<Subscription> subscriptionsJoining(TableName name) {
        return subscriptions.stream()
                .filter(subscription -> subscription.schemaTracker().isJoined(name))
                .toList();
    }

    private Readers readersOf(TableRows rows, List<Subscription> concerned) {
        List<Subscription> naming = naming(rows.name());
        List<Subscription> joining = joining(rows.name());
        List<RowEvent.Reader> readers = new ArrayList<>();
        boolean comparesLargeCells = false;
        BitSet keyPlaces = new BitSet();
        for (Subscription subscription : concerned) {
            KeyReader keys = naming.contains(subscription) ? keyReader(rows, subscription) : null;
            if (keys != null) {
                readers.add(keys);
                keys.markPlaces(keyPlaces);
                comparesLargeCells |= keys.comparesAllCells();
            }
            comparesLargeCells |= LinkedRowReaders.addTo(readers, subscription, rows, joining.contains(subscription));
        }
        return new Readers(rows.event(), concerned, new Row.LargeCells(comparesLargeCells, keyPlaces), readers);
    }

    /** Null if the rows hold no key, or their keys have been reported as missed. */
    private static @Nullable KeyReader keyReader(TableRows rows, Subscription subscription) {
        SchemaTracker schemaTracker = subscription.schemaTracker();
        TableName name = rows.name();
        FilterSchema inspection = schemaTracker.inspection();
        if (inspection != null && inspection.keyless().contains(name)) {
            return null;
        }
        TableSchema table = schemaTracker.tableLike(name).orElse(null);
        if (inspection == null || table == null) {
            subscription.changes().tableSeen(name);
            String reason = name + " was written, and had not been inspected";
            if (schemaTracker.isRefused()) {
                subscription.miss(reason);
            } else {
                schemaTracker.loseTrack(reason);
            }
            return null;
        }
        List<CellFormat> formats = rows.formats();
        SchemaTracker.Fit fit = schemaTracker.fit(name, formats.size(), table.width());
        if (fit == SchemaTracker.Fit.MISFIT) {
            schemaTracker.loseTrack("a row of " + name + " was logged with " + formats.size()
                    + " columns, but the server shows "
                    + table.width() + ". If no DDL explains that, the server hides a column: give the table a primary"
                    + " key of its own");
            return null;
        }
        if (!rows.event().hasAllColumns()) {
            subscription.miss("a row of " + name + " was logged without some of its columns, as under"
                    + " binlog_row_image=MINIMAL");
            return null;
        }
        List<int[]> places = rows.possibleIndexes(table.key(), fit, MAX_GUESSES);
        if (places.size() > MAX_GUESSES) {
            subscription.miss(
                    "a row of " + name + " came just after DDL had moved its columns, and too many could be the key's");
            return null;
        }
        if (!places.isEmpty()) {
            return new KeyReader(subscription, inspection, table, places, fit == SchemaTracker.Fit.IN_PLACE);
        }
        SchemaRefresh refresh = schemaTracker.refresh();
        if (refresh == null || !refresh.isNew(name)) {
            schemaTracker.loseTrack("the key of " + name + " was logged with another type than the server shows");
        }
        return null;
    }
}
