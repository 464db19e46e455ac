package io.bloomgate.daemon.source.keys;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.format.Tuple;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A filter's key in one table. It has no columns if any change evicts every entry. Its stored form and its value, which
 * {@link KeyColumn} explains, are each a {@link Tuple} of those of its columns.
 */
public record TableKey(List<KeyColumn> columns) {
    public List<String> names() {
        return columns.stream().map(KeyColumn::name).toList();
    }

    /** Returns a value that is equal for two tables if they turn the same logged cells into the same key. */
    public List<?> decoding() {
        return columns.stream().map(KeyColumn::decoding).toList();
    }

    public boolean hasReliableOrder() {
        return columns.stream().allMatch(KeyColumn::hasReliableOrder);
    }

    /** Reads the stored form from a row of {@link #selected}, in which no cell is {@code NULL}. */
    public byte[] fromScan(Sql.Cells row) {
        if (columns.size() == 1) {
            return columns.get(0).fromScan(row.get(0));
        }
        List<byte[]> cells = new ArrayList<>(columns.size());
        for (KeyColumn column : columns) {
            cells.add(column.fromScan(row.get(cells.size())));
        }
        return Tuple.join(cells);
    }

    /**
     * Reads the stored form from the cells at these indexes. Returns null if one is {@code NULL}, since such a row has
     * no key.
     */
    public byte @Nullable [] fromStream(Row row, int[] indexes) {
        List<byte[]> cells = new ArrayList<>(indexes.length);
        for (int nth = 0; nth < indexes.length; nth++) {
            if (row.isNull(indexes[nth])) {
                return null;
            }
            cells.add(columns.get(nth).fromStream(row, indexes[nth]));
        }
        return Tuple.join(cells);
    }

    public byte[] columnValue(byte[] stored) {
        return columns.size() == 1
                ? columns.get(0).columnValue(stored)
                : Tuple.join(each(stored, KeyColumn::columnValue));
    }

    public String selected() {
        return columns.stream().map(KeyColumn::selected).collect(Collectors.joining(", "));
    }

    public String quoted() {
        return names().stream().map(TableName::quote).collect(Collectors.joining(", "));
    }

    public String isNotNull() {
        return names().stream()
                .map(name -> TableName.quote(name) + " IS NOT NULL")
                .collect(Collectors.joining(" AND "));
    }

    /** Returns an SQL condition that matches a value that a reader has sent. */
    public String hasValue(byte[] value) {
        return String.join(
                " AND ",
                each(value, (column, part) -> TableName.quote(column.name()) + " = " + column.valueLiteral(part)));
    }

    /** Returns an SQL condition that matches any of these stored forms. */
    public String isAmong(List<byte[]> stored) {
        return stored.stream()
                .map(key -> "(" + String.join(", ", each(key, KeyColumn::storedLiteral)) + ")")
                .collect(Collectors.joining(", ", "(" + quoted() + ") IN (", ")"));
    }

    /** Returns an SQL condition for the keys after this one. {@code order} names the columns in the index's order. */
    public String isAfter(byte[] stored, List<String> order) {
        return compared(stored, order, ">", ">");
    }

    public String isUpTo(byte[] stored, List<String> order) {
        return compared(stored, order, "<", "<=");
    }

    /** Compares column by column, since no server uses an index for a comparison of whole tuples. */
    private String compared(byte[] stored, List<String> order, String operator, String ofLastColumn) {
        List<String> literals = each(stored, KeyColumn::storedLiteral);
        List<String> cases = new ArrayList<>();
        String equalSoFar = "";
        for (int nth = 0; nth < columns.size(); nth++) {
            String name = TableName.quote(order.get(nth));
            String literal = literals.get(Iterables.indexOf(names(), order.get(nth)::equalsIgnoreCase));
            cases.add(equalSoFar + name + " " + (nth == columns.size() - 1 ? ofLastColumn : operator) + " " + literal);
            equalSoFar += name + " = " + literal + " AND ";
        }
        return "(" + String.join(" OR ", cases) + ")";
    }

    private <T> List<T> each(byte[] tuple, BiFunction<KeyColumn, byte[], T> convert) {
        List<byte[]> parts = Tuple.split(tuple, columns.size());
        return IntStream.range(0, columns.size())
                .mapToObj(nth -> convert.apply(columns.get(nth), parts.get(nth)))
                .toList();
    }
}
