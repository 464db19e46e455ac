package io.bloomgate.simulation;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Lists;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Tuple;
import io.bloomgate.simulation.Table.Reference;
import io.bloomgate.simulation.Table.Row;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** The filters that share the stream. Each has few keys in few partitions, so that reads, writes and faults meet. */
@SuppressWarnings("ImmutableEnumChecker") // The checker does not know that a Layout or a RowKey is immutable.
enum Filter {
    /** By id. A value shows the post, its author and the author's team. */
    POSTS(Table.POSTS, List.of(0, 1), Reference.AUTHOR_OF_POST, Reference.TEAM_OF_AUTHOR),

    /** By author and number. A value shows the draft and its author, and a team's delete cascades twice to reach it. */
    DRAFTS(Table.DRAFTS, List.of(1), Reference.AUTHOR_OF_DRAFT);

    final Table table;
    final ImmutableList<Integer> partitions;

    /** Each leads on from the one before. */
    final ImmutableList<Reference> joins;

    final ImmutableList<RowKey> keys;
    private final Layout layout;

    Filter(Table table, List<Integer> partitions, Reference... joins) {
        this.table = table;
        this.layout = new Layout(table.name.table());
        this.partitions = ImmutableList.copyOf(partitions);
        this.joins = ImmutableList.copyOf(joins);
        this.keys = table.keyColumns.size() == 1
                ? partitions.stream()
                        .flatMap(partition -> keysIn(partition, List.of()).limit(2))
                        .collect(ImmutableList.toImmutableList())
                : Table.PARENT_IDS.stream()
                        .flatMap(author ->
                                keysIn(partitions.get(0), List.of(author)).limit(author))
                        .collect(ImmutableList.toImmutableList());
    }

    private Stream<RowKey> keysIn(int partition, List<Long> firstParts) {
        return LongStream.iterate(1, last -> last + 1)
                .mapToObj(last -> new RowKey(
                        table,
                        Stream.concat(firstParts.stream(), Stream.of(last)).toList()))
                .filter(key -> hash(key).partition() == partition);
    }

    static Filter of(RowKey key) {
        return key.table() == Table.POSTS ? POSTS : DRAFTS;
    }

    static byte[] bytes(RowKey key) {
        return Tuple.join(Lists.transform(key.parts(), part -> IntegerKey.encode(part)));
    }

    static KeyHash hash(RowKey key) {
        return KeyHash.of(bytes(key));
    }

    /** The key's entry in Redis. */
    static String entry(RowKey key) {
        return of(key).layout().row(hash(key));
    }

    Layout layout() {
        return layout;
    }

    KeyEncoding encoding() {
        return KeyEncoding.of(Collections.nCopies(table.keyColumns.size(), KeyEncoding.INTEGER));
    }

    /** The rows that the key's value is made of, its own first. Empty if it has none. */
    List<Row> joinedRows(RowKey key, Map<RowKey, Row> rows) {
        List<Row> joined = new ArrayList<>();
        for (Row row = rows.get(key); row != null; ) {
            joined.add(row);
            row = joined.size() > joins.size()
                    ? null
                    : rows.get(joins.get(joined.size() - 1).parentOf(row));
        }
        return joined;
    }
}
