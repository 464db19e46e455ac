package io.bloomgate.daemon.source.keys;

import com.google.common.collect.Iterables;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.format.Tuple;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A filter's key in one table: its columns, of which there are none if any change evicts every entry. Its stored form
 * and its value are each a {@link Tuple} of the columns'.
 */
public record TableKey(List<KeyColumn> columns) {
    public List<String> names() {
        return columns.stream().map(KeyColumn::name).toList();
    }

    /** Equal for two tables if logged cells are the same key in both. */
    public List<?> reading() {
        return columns.stream().map(KeyColumn::reading).toList();
    }

    public boolean hasReliableOrder() {
        return columns.stream().allMatch(KeyColumn::hasReliableOrder);
    }

    /** From a result of {@link #selected}, in which no cell is {@code NULL}. */
    public byte[] fromScan(ResultSet row) throws SQLException {
        if (columns.size() == 1) {
            return columns.get(0).fromScan(row, 1);
        }
        List<byte[]> cells = new ArrayList<>(columns.size());
        for (KeyColumn column : columns) {
            cells.add(column.fromScan(row, cells.size() + 1));
        }
        return Tuple.join(cells);
    }

    /** From the cells in these places. Null if one is {@code NULL}, which makes the tuple no key. */
    public byte @Nullable [] fromStream(Row row, int[] places) {
        List<byte[]> cells = new ArrayList<>(places.length);
        for (int nth = 0; nth < places.length; nth++) {
            if (row.isNull(places[nth])) {
                return null;
            }
            cells.add(columns.get(nth).fromStream(row, places[nth]));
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

    /** A condition for a reader's key. */
    public String hasValue(byte[] value) {
        return String.join(
                " AND ",
                each(value, (column, part) -> TableName.quote(column.name()) + " = " + column.valueLiteral(part)));
    }

    /** A condition for keys that were read. */
    public String isAmong(List<byte[]> stored) {
        return stored.stream()
                .map(key -> "(" + String.join(", ", each(key, KeyColumn::storedLiteral)) + ")")
                .collect(Collectors.joining(", ", "(" + quoted() + ") IN (", ")"));
    }

    /** {@code order}: the columns' names, as an index has them. */
    public String isAfter(byte[] stored, List<String> order) {
        return compared(stored, order, ">", ">");
    }

    public String isUpTo(byte[] stored, List<String> order) {
        return compared(stored, order, "<", "<=");
    }

    /** Column by column, since no server uses an index for a comparison of whole tuples. */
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
