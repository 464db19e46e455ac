package io.bloomgate.daemon.source.reads;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.TableOutline;
import io.bloomgate.daemon.source.schema.TableOutline.Parent;
import io.bloomgate.format.Reading.Scope;
import io.bloomgate.format.Reading.Use;
import io.bloomgate.format.Tables;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Gathers the reads of one statement on one server, through views, routines and cascading foreign keys. */
final class Dependencies {
    static final int MAX_USES = 200;

    private static final int MAX_CHANGES = 200;

    /** Other engines, such as MERGE and FEDERATED, show rows that are written under another name. */
    private static final Set<String> OWN_ROWS = Set.of("innodb", "myisam", "aria", "memory", "rocksdb", "archive");

    private final Definitions definitions;
    private final Set<Use> uses = new LinkedHashSet<>();
    private final Set<TableName> views = new HashSet<>();
    private final Set<TableName> routines = new HashSet<>();

    Dependencies(Definitions definitions) {
        this.definitions = definitions;
    }

    List<Use> uses() {
        return List.copyOf(uses);
    }

    /** Adds a read of a table or view. {@code keyParameters} are those of its {@link Use}. */
    void add(TableName table, @Nullable List<Integer> keyParameters) {
        if (Definitions.isOfServer(table.schema())) {
            throw new Untraceable("It reads " + table + ", which is the server's own.");
        }
        checkLogged(table);
        TableOutline outline = definitions.outline(table).orElse(null);
        String name = Tables.anyChange(table.schema(), table.table());
        Set<String> changes = new LinkedHashSet<>(List.of(name));
        if (outline != null) {
            if (!OWN_ROWS.contains(outline.engine().toLowerCase(Locale.ROOT))) {
                throw new Untraceable("It reads " + table + ", whose engine may show the rows of other tables.");
            }
            addCauses(table, true, true, changes, new HashSet<>());
        }
        uses.add(new Use(name, List.copyOf(changes), keyParameters));
        checkCount(uses.size());
        if (outline == null) {
            addView(table);
        }
    }

    /** Adds the tables that match. */
    void addAll(TablePattern pattern, List<TablePattern> excluded) {
        boolean folds = definitions.foldsNames();
        List<TableName> tables = definitions.matching(pattern).stream()
                .filter(table -> excluded.stream().noneMatch(each -> each.matches(table, folds)))
                .toList();
        checkCount(tables.size());
        tables.forEach(table -> add(table, null));
    }

    static void checkCount(int count) {
        if (count > MAX_USES) {
            throw new Untraceable("It reads more than " + MAX_USES + " tables, views or routines.");
        }
    }

    private void checkLogged(TableName table) {
        if (!definitions.isLogged(table.schema())) {
            throw new Untraceable(
                    Scope.ELSEWHERE,
                    "It depends on " + table + ", whose schema the server keeps out of its binlog. Change its"
                            + " binlog_do_db or binlog_ignore_db option.");
        }
    }

    /** Adds the changes to other tables that delete or update the child's rows, which the binlog does not show. */
    private void addCauses(
            TableName child, boolean ofDeletes, boolean ofUpdates, Set<String> changes, Set<List<Object>> visited) {
        if (!visited.add(List.of(child, ofDeletes, ofUpdates))) {
            return;
        }
        if (changes.size() > MAX_CHANGES) {
            throw new Untraceable("More than " + MAX_CHANGES + " kinds of change cascade to a table that it reads.");
        }
        for (Parent parent :
                definitions.outline(child).map(TableOutline::parents).orElse(List.of())) {
            TableName table = parent.table();
            boolean byDelete =
                    parent.onDelete() == Action.CASCADE ? ofDeletes : parent.onDelete() == Action.SET_NULL && ofUpdates;
            boolean byUpdate = parent.onUpdate() != Action.NONE && ofUpdates;
            if (byDelete) {
                changes.add(Tables.deletes(table.schema(), table.table()));
            }
            // MariaDB logs a delete from a system-versioned table as an update.
            if (byUpdate
                    || (byDelete
                            && definitions
                                    .outline(table)
                                    .filter(TableOutline::isVersioned)
                                    .isPresent())) {
                changes.add(Tables.updates(table.schema(), table.table()));
            }
            if (byDelete || byUpdate) {
                checkLogged(table);
                addCauses(table, byDelete, byUpdate, changes, visited);
            }
        }
    }

    private void addView(TableName view) {
        if (!views.add(view)) {
            return;
        }
        String select = definitions
                .view(view)
                .orElseThrow(() -> new Untraceable("The daemon may not see the definition of " + view
                        + ". GRANT SHOW VIEW ON " + view.quoted() + " to its account."));
        if (!definitions.showsEveryTable()) {
            for (TableName hidden :
                    Occurrences.ofView(select, view.schema(), definitions).unknown()) {
                throw new Untraceable("The view " + view + " reads " + hidden + ", which the daemon may not see."
                        + " GRANT SELECT ON " + hidden.quoted() + " to its account.");
            }
        }
        addText(select, view.schema());
    }

    private void addText(String sql, String schema) {
        for (Words words : Words.of(sql, schema)) {
            words.tables().stream()
                    .distinct()
                    .flatMap(word -> definitions.named(word).stream())
                    .forEach(table -> add(table, null));
            addCalls(words);
        }
    }

    /** Adds what the stored functions and procedures among these words read. */
    void addCalls(Words words) {
        List<Words.Call> calls = words.calls().stream().distinct().toList();
        checkCount(calls.size());
        for (Words.Call call : calls) {
            TableName name = call.name();
            if ((call.mayBeBuiltIn() && definitions.isBuiltIn(name.table(), call.isQuoted())) || !routines.add(name)) {
                continue;
            }
            checkCount(routines.size());
            // A body is not parsed, so a table that the account cannot see would pass for any other word.
            List<String> bodies = definitions.showsEveryTable() ? definitions.routines(name) : List.of();
            if (bodies.isEmpty()) {
                throw new Untraceable("It calls " + name + ", whose body the daemon cannot see. For that, its account"
                        + " needs SELECT ON *.*");
            }
            bodies.forEach(body -> addText(body, name.schema()));
        }
    }
}
