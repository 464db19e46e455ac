package io.bloomgate.simulation;

import io.bloomgate.simulation.Table.Reference;
import io.bloomgate.simulation.Table.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The writes of one transaction, with InnoDB's foreign keys and row locks. A write that finds no row does nothing. */
final class Transaction {
    /** A row event. One side is null for an insert or a delete. */
    record Change(Row before, Row after) {
        Table table() {
            return (before == null ? after : before).key().table();
        }
    }

    /** What the binlog shows, which is nothing of the rows that a cascade deletes. */
    final List<Change> changes = new ArrayList<>();

    /** Each written row, or null where it was deleted. */
    private final Map<RowKey, Row> written = new LinkedHashMap<>();

    /** The parents that a foreign key has checked, and so locked for sharing. */
    private final Set<RowKey> checked = new HashSet<>();

    private final World world;
    private final Map<RowKey, Row> rows;

    Transaction(World world, Map<RowKey, Row> committed) {
        this.world = world;
        this.rows = new LinkedHashMap<>(committed);
    }

    /** Inserts the key if it has no row. Otherwise changes its row in any way. */
    void change(RowKey key) {
        boolean isCached = key.table() == Table.POSTS || key.table() == Table.DRAFTS;
        if (!rows.containsKey(key)) {
            insert(key);
        } else if (world.chance(isCached ? 0.3 : 0.5)) {
            update(key);
        } else if (world.chance(isCached ? 0.15 : 0.6)) {
            relink(key);
        } else if (world.strikes(Fault.CASCADE, 0.4)) {
            deleteAParent(key);
        } else {
            delete(key);
            if (isCached && world.chance(0.4)) {
                insert(world.oneOf(Filter.of(key).keys));
            }
        }
    }

    /** Inserts the parents that its foreign keys need, too. */
    void insert(RowKey key) {
        if (!rows.containsKey(key)) {
            long version = world.newVersion();
            write(null, new Row(key, randomCells(key, version), version));
        }
    }

    void update(RowKey key) {
        Row row = rows.get(key);
        if (row != null) {
            List<Long> cells = new ArrayList<>(row.cells());
            cells.set(cells.size() - 1, world.newVersion());
            write(row, new Row(key, cells, row.born()));
        }
    }

    /** Gives the row other parents, unless the dice pick the same. */
    void relink(RowKey key) {
        Row row = rows.get(key);
        if (row != null) {
            write(row, new Row(key, randomCells(key, world.newVersion()), row.born()));
        }
    }

    /** Deletes the row through one of its foreign keys. */
    void deleteAParent(RowKey key) {
        for (Reference reference : Reference.values()) {
            if (reference.cascades && reference.child == key.table() && rows.containsKey(key)) {
                RowKey parent = reference.parentOf(rows.get(key));
                if (world.chance(0.5)) {
                    deleteAParent(parent);
                }
                delete(parent);
            }
        }
    }

    private void delete(RowKey key) {
        if (rows.containsKey(key)) {
            changes.add(new Change(rows.get(key), null));
            deleteWithChildren(key);
        }
    }

    private void deleteWithChildren(RowKey key) {
        rows.remove(key);
        written.put(key, null);
        for (Reference reference : Reference.values()) {
            for (Row row : List.copyOf(rows.values())) {
                if (reference.cascades
                        && reference.child == row.key().table()
                        && reference.parentOf(row).equals(key)) {
                    deleteWithChildren(row.key());
                }
            }
        }
    }

    private List<Long> randomCells(RowKey key, long version) {
        List<Long> cells = new ArrayList<>(key.parts());
        while (cells.size() < key.table().columns.size() - 1) {
            cells.add(world.oneOf(Table.PARENT_IDS));
        }
        cells.add(version);
        return cells;
    }

    private void write(Row before, Row after) {
        for (Reference reference : Reference.values()) {
            if (reference.cascades
                    && reference.child == after.key().table()
                    && (before == null || !reference.parentOf(before).equals(reference.parentOf(after)))) {
                insert(reference.parentOf(after));
                checked.add(reference.parentOf(after));
            }
        }
        changes.add(new Change(before, after));
        rows.put(after.key(), after);
        written.put(after.key(), after);
    }

    boolean waitsFor(Transaction other) {
        return !Collections.disjoint(written.keySet(), other.written.keySet())
                || !Collections.disjoint(written.keySet(), other.checked)
                || !Collections.disjoint(checked, other.written.keySet());
    }

    void applyTo(Map<RowKey, Row> tables) {
        written.forEach((key, row) -> tables.compute(key, (same, old) -> row));
    }

    @Override
    public String toString() {
        return written.toString();
    }
}
