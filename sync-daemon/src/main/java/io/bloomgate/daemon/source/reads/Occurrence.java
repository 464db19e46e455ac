package io.bloomgate.daemon.source.reads;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.TableOutline;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** One place where a statement reads a table. A self-join has two. */
final class Occurrence {
    /** One side of an equality. */
    sealed interface Term {}

    /** @param name in lower case */
    record Column(Occurrence of, String name) implements Term {
        String kind() {
            return of.outline.kinds().getOrDefault(name, "");
        }
    }

    record Parameter(int number) implements Term {}

    record Equality(Term left, Term right) {}

    final TableName table;
    final TableOutline outline;

    /** A row that is read here matters to the result only together with rows for which all of these hold. */
    final List<Equality> restrictions = new ArrayList<>();

    Occurrence(TableName table, TableOutline outline) {
        this.table = table;
        this.outline = outline;
    }

    Column column(String name) {
        return new Column(this, name.toLowerCase(Locale.ROOT));
    }

    boolean has(String column) {
        return outline.kinds().containsKey(column(column).name());
    }

    List<Column> columns() {
        return outline.kinds().keySet().stream().map(this::column).toList();
    }
}
