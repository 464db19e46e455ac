package io.bloomgate.daemon.source;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.binlog.TableMap;
import io.bloomgate.daemon.source.binlog.UnreadableEvent;
import io.bloomgate.daemon.source.inspect.Inspection;
import io.bloomgate.daemon.source.inspect.Server;
import io.bloomgate.daemon.source.inspect.Table;
import java.io.IOException;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads each row event once, for all filters that it concerns. The rows of other tables are not read. */
final class Rows {
    private static final int MAX_REMEMBERED_TABLES = 100_000;

    /** A table has at most this many columns, so any of them can be taken for a key of one. */
    private static final int MAX_GUESSES = 1024;

    private final List<Watch> watches;
    private final Server server;
    private final Map<Long, TableMap> mapped = new HashMap<>();

    /** By table, the filters whose settings name it. Matching their patterns is too slow for each event. */
    private final Cache<TableName, List<Watch>> named =
            CacheBuilder.newBuilder().maximumSize(MAX_REMEMBERED_TABLES).build();

    /** The same for their joins. */
    private final Cache<TableName, List<Watch>> joined =
            CacheBuilder.newBuilder().maximumSize(MAX_REMEMBERED_TABLES).build();

    Rows(List<Watch> watches, Server server) {
        this.watches = watches;
        this.server = server;
    }

    /** Each statement maps its tables anew. */
    void forgetTables() {
        mapped.clear();
    }

    void onTableMap(TableMap map) {
        mapped.put(map.id(), map);
    }

    void onRows(RowEvent event) throws IOException, InterruptedException {
        TableMap map = mapped.get(event.tableId());
        if (map == null) {
            throw new BrokenHistory("A row event names no table.");
        }
        TableName name = server.fold(map.name());
        List<Watch> concerned = followersOf(name, review -> review.noteRows(name, event.change()));
        if (concerned.isEmpty()) {
            return;
        }
        try {
            read(new TableRows(name, map.formats(), event), concerned, naming(name), joining(name));
        } catch (UnreadableEvent e) {
            concerned.forEach(watch -> watch.miss("a row of " + name + " could not be decoded: " + e.getMessage()));
        }
    }

    /** A piece of a row event, which is not read. It is of one of the tables that its transaction has mapped. */
    void onFragment() {
        if (mapped.isEmpty()) {
            throw new BrokenHistory("A row event names no table.");
        }
        for (TableMap map : mapped.values()) {
            TableName name = server.fold(map.name());
            followersOf(name, review -> review.noteUnknownChange(name))
                    .forEach(watch -> watch.miss("a transaction that wrote to " + name + " was logged in fragments,"
                            + " which the daemon cannot read. Raise binlog_row_event_fragment_threshold above the"
                            + " size of the largest row"));
        }
    }

    /** The filters that must be given this table's changed rows. The others note what they need to. */
    private List<Watch> followersOf(TableName name, Consumer<Review> note) {
        List<Watch> naming = naming(name);
        List<Watch> joining = joining(name);
        List<Watch> followers = new ArrayList<>();
        for (Watch watch : watches) {
            Definitions definitions = watch.definitions();
            boolean isReached = naming.contains(watch) || joining.contains(watch) || definitions.isParent(name);
            Review review = definitions.review();
            if (review != null && watch.changes().isLive()) {
                note.accept(review);
            }
            boolean follows = isReached && watch.changes().isLive();
            if (follows) {
                followers.add(watch);
            }
            // A standby looks up no joins and no cascades.
            if (isReached ? !follows || !watch.changes().evicts() : definitions.mayHaveUnknownParents()) {
                watch.passOver();
            }
        }
        return followers;
    }

    private List<Watch> naming(TableName name) {
        return named.asMap().computeIfAbsent(name, this::watchesNaming);
    }

    private List<Watch> joining(TableName name) {
        return joined.asMap().computeIfAbsent(name, this::watchesJoining);
    }

    private List<Watch> watchesNaming(TableName name) {
        return watches.stream()
                .filter(watch -> watch.definitions().holdsKeysOrMay(name))
                .toList();
    }

    private List<Watch> watchesJoining(TableName name) {
        return watches.stream()
                .filter(watch -> watch.definitions().isJoined(name))
                .toList();
    }

    private static void read(TableRows rows, List<Watch> concerned, List<Watch> naming, List<Watch> joining)
            throws IOException, InterruptedException {
        List<RowEvent.Reader> readers = new ArrayList<>();
        boolean comparesLargeCells = false;
        BitSet keyPlaces = new BitSet();
        for (Watch watch : concerned) {
            KeyReader keys = naming.contains(watch) ? keyReader(rows, watch) : null;
            if (keys != null) {
                readers.add(keys);
                keys.markPlaces(keyPlaces);
                comparesLargeCells |= keys.comparesAllCells();
            }
            readers.addAll(watch.cascading().readersOf(rows));
            JoinedRows joinedRows = joining.contains(watch) ? watch.joining().readerOf(rows) : null;
            if (joinedRows != null) {
                readers.add(joinedRows);
                comparesLargeCells |= joinedRows.comparesAllCells();
            }
        }
        if (!readers.isEmpty()) {
            rows.event().forEach(rows.formats(), new Row.LargeCells(comparesLargeCells, keyPlaces), (before, after) -> {
                for (RowEvent.Reader reader : readers) {
                    reader.read(before, after);
                }
            });
        }
    }

    /** Null if the rows hold no key, or their keys have been reported as missed. */
    private static @Nullable KeyReader keyReader(TableRows rows, Watch watch) {
        Definitions definitions = watch.definitions();
        TableName name = rows.name();
        Inspection inspection = definitions.inspection();
        if (inspection != null && inspection.keyless().contains(name)) {
            return null;
        }
        Table table = definitions.tableLike(name).orElse(null);
        if (inspection == null || table == null) {
            watch.changes().announced(name);
            String reason = name + " was written, and had not been inspected";
            if (definitions.isRefused()) {
                watch.miss(reason);
            } else {
                definitions.loseTrack(reason);
            }
            return null;
        }
        List<CellFormat> formats = rows.formats();
        Definitions.Fit fit = definitions.fit(name, formats.size(), table.width());
        if (fit == Definitions.Fit.MISFIT) {
            definitions.loseTrack("a row of " + name + " was logged with " + formats.size()
                    + " columns, but the server shows "
                    + table.width() + ". If no DDL explains that, the server hides a column: give the table a primary"
                    + " key of its own");
            return null;
        }
        if (!rows.event().hasAllColumns()) {
            watch.miss("a row of " + name + " was logged without some of its columns, as under"
                    + " binlog_row_image=MINIMAL");
            return null;
        }
        List<int[]> places = rows.placesOf(table.key(), fit, MAX_GUESSES);
        if (places.size() > MAX_GUESSES) {
            watch.miss(
                    "a row of " + name + " came just after DDL had moved its columns, and too many could be the key's");
            return null;
        }
        if (!places.isEmpty()) {
            return new KeyReader(watch, inspection, table, places, fit == Definitions.Fit.IN_PLACE);
        }
        Review review = definitions.review();
        if (review == null || !review.isNew(name)) {
            definitions.loseTrack("the key of " + name + " was logged with another type than the server shows");
        }
        return null;
    }
}
