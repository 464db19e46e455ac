package io.bloomgate.daemon.source.dependents;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.JoinStep;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Tuple;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** All {@link Link}s that lead to one filter's keys, by one inspection of its tables. */
public final class LinkGraph {
    private final FilterSchema schema;
    private final ListMultimap<TableName, Link> joins = ArrayListMultimap.create();
    private final ListMultimap<TableName, Link> cascades = ArrayListMultimap.create();

    /** Names all tables and columns of the links, so that it stays equal when DDL only moves columns. */
    private final List<Object> identity = new ArrayList<>();

    /** {@code isOnlyServer}: false if the filter's tables are spread over several servers. */
    public LinkGraph(FilterSchema schema, boolean isOnlyServer) {
        this.schema = schema;
        identity.add(schema.foreignKeys().identities());
        addJoins(isOnlyServer);
        addCascades();
    }

    private void addJoins(boolean isOnlyServer) {
        IdentityHashMap<JoinStep, Link> links = new IdentityHashMap<>();
        // A join leads on only to an earlier one.
        for (JoinStep join : schema.joins().all()) {
            boolean isLocal = isOnlyServer || join.keyAt() != null;
            Link link = new Link(join, isLocal ? null : "they may be on any of the servers");
            if (join.onward() != null) {
                link.onward.add(requireNonNull(links.get(join.onward())));
            }
            links.put(join, link);
            join.from().keySet().forEach(table -> joins.put(table, link));
            identity.add(Maps.transformValues(join.from(), CascadingForeignKey::names));
            identity.add(Maps.transformValues(join.to(), CascadingForeignKey::names));
        }
    }

    private void addCascades() {
        Map<Link, CascadingForeignKey> links = new LinkedHashMap<>();
        for (CascadingForeignKey foreignKey : schema.foreignKeys().all()) {
            if (foreignKey.onDelete() != Action.NONE) {
                Link link = new Link(foreignKey, obstacleTo(foreignKey));
                links.put(link, foreignKey);
                cascades.put(foreignKey.parent(), link);
            }
        }
        links.forEach((link, foreignKey) -> {
            link.onward.addAll(joinsFrom(foreignKey.child()));
            if (foreignKey.onDelete() == Action.CASCADE) {
                link.onward.addAll(cascadesFrom(foreignKey.child()));
            }
        });
    }

    private @Nullable String obstacleTo(CascadingForeignKey foreignKey) {
        if (!foreignKey.canBeLookedUp()) {
            return "a foreign key of " + foreignKey.child() + " has a type that cannot be looked up";
        }
        if (!foreignKey.isIndexed()) {
            return "a foreign key of " + foreignKey.child() + " has no index that a query may use";
        }
        boolean nullCascadesFurther = foreignKey.onDelete() == Action.SET_NULL
                && schema.foreignKeys().from(foreignKey.child()).stream()
                        .anyMatch(below -> below.onUpdate() != Action.NONE
                                && !Collections.disjoint(below.referenced(), foreignKey.columns()));
        return nullCascadesFurther ? "the NULL that it sets in " + foreignKey.child() + " cascades further" : null;
    }

    public FilterSchema schema() {
        return schema;
    }

    /** The links to follow when a row of this table is inserted, updated or deleted. */
    public List<Link> joinsFrom(TableName table) {
        return joins.get(table);
    }

    /** The further links to follow when a row of this table is deleted. */
    public List<Link> cascadesFrom(TableName table) {
        return cascades.get(table);
    }

    /** Whether any link of this kind is followed by asking the database. */
    public boolean looksUp(Link.Kind kind) {
        return kind == Link.Kind.CASCADE ? !cascades.isEmpty() : schema.joins().lookUps() > 0;
    }

    /** If true, rows and searches that were made for the one graph are valid for the other. */
    public boolean hasSameLinksAs(LinkGraph other) {
        return equals(other) || identity.equals(other.identity);
    }

    /** For a link that needs no look-up: the key that the row names. Empty if a part of it is {@code NULL}. */
    public Optional<KeyHash> keyNamedBy(LinkedRow row, Link link) {
        List<Integer> keyAt = requireNonNull(link.keyAt);
        // A filter with no key column has one key, which every change reaches.
        List<ByteBuffer> cells = keyAt.isEmpty() ? List.of() : valuesOf(row, link);
        return Optional.ofNullable(cells).map(all -> hash(schema.tables().get(0), Lists.transform(keyAt, all::get)));
    }

    /** Empty unless it is a row of the filter's own tables, with a key that is not {@code NULL}. */
    Optional<KeyHash> keyOf(LinkedRow row) {
        return schema.table(row.table())
                .flatMap(own -> Optional.ofNullable(row.cellsOf(own.key().names(), linkedColumns(row.table())))
                        .map(cells -> hash(own, cells)));
    }

    /** The row's values in the columns that the link starts from. Null if one is {@code NULL}, which matches no row. */
    @Nullable
    List<ByteBuffer> valuesOf(LinkedRow row, Link link) {
        return row.cellsOf(
                CascadingForeignKey.names(requireNonNull(link.from.get(row.table()))), linkedColumns(row.table()));
    }

    /** The columns that a {@link LinkedRow} of this table is made from. */
    public List<LinkColumn> linkedColumns(TableName table) {
        return schema.foreignKeys().linkedColumns(table);
    }

    private KeyHash hash(TableSchema table, List<ByteBuffer> cells) {
        return schema.hash(table, Tuple.join(Lists.transform(cells, LinkedRow::bytesOf)));
    }
}
