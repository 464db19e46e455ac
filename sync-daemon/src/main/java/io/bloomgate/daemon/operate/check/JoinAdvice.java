package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.NOTE;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.config.Settings;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.operate.check.ForeignKeyRoutes.Hop;
import io.bloomgate.daemon.source.reads.JoinsLine;
import io.bloomgate.daemon.source.schema.FilterInspector;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.server.Database;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;

/**
 * Says which joins a filter follows, and suggests more from the foreign keys. Each suggestion is first tried as a start
 * would try it.
 */
record JoinAdvice(
        Database database,
        PrimaryConnection primary,
        FilterSchema inspection,
        FilterSpec spec,
        Settings.FilterSettings settings,
        String subject) {
    private static final int MAX_SUGGESTED = 64;

    List<Finding> findings() throws SQLException {
        List<Finding> findings = new ArrayList<>();
        if (!database.isOnlyServer() && inspection.joins().lookUps() > 0) {
            findings.add(ADVICE.about(
                    subject,
                    "over several servers, only a join on the whole key evicts single keys. Each change to a table that"
                            + " is joined in another way clears all entries."));
        }
        spec.joins().forEach(path -> findings.add(NOTE.about(subject, "it follows %s", path)));
        // The shards of a pattern would each suggest their own.
        if (inspection.tables().size() == 1) {
            TableName own = primary.server().fold(inspection.tables().get(0).name());
            findings.addAll(suggestions(new ForeignKeyRoutes(foreignKeys(own.schema()))
                    .from(own).stream()
                            .filter(route -> !missingJoins(route).isEmpty())
                            .toList()));
        }
        return findings;
    }

    private List<Finding> suggestions(List<List<Hop>> routes) throws SQLException {
        if (routes.isEmpty()) {
            return List.of();
        }
        List<Finding> findings = new ArrayList<>();
        findings.add(NOTE.about(
                subject,
                "foreign keys lead to these tables. If its values are made from some, add their joins to %s, with"
                        + " commas between.",
                spec.setting("joins")));
        List<String> accepted = new ArrayList<>();
        List<List<Hop>> nearest = routes.subList(0, Math.min(routes.size(), MAX_SUGGESTED));
        boolean serverAcceptsAll = serverAcceptsAll(nearest);
        for (List<Hop> route : nearest) {
            String tables = route.stream().map(hop -> hop.to().table()).collect(joining(", then "));
            List<String> joins = missingJoins(route);
            try {
                FilterSpec extended = extended(joins);
                if (!serverAcceptsAll) {
                    checkOnServer(extended);
                }
                accepted.addAll(joins);
                findings.add(NOTE.about(subject, "for %s: %s", tables, String.join(", ", joins)));
            } catch (Refusal refused) {
                findings.add(
                        NOTE.about(subject, "it cannot join %s. %s", tables, String.valueOf(refused.getMessage())));
            }
        }
        try {
            spec.withJoins(settings, accepted, database.url());
        } catch (Refusal refused) {
            findings.add(NOTE.about(
                    subject, "it can take each of those, but not all. %s", String.valueOf(refused.getMessage())));
        }
        if (routes.size() > MAX_SUGGESTED) {
            findings.add(NOTE.about(
                    subject,
                    "only the nearest %d of %d are listed. The others lead to %s.",
                    MAX_SUGGESTED,
                    routes.size(),
                    routes.stream()
                            .skip(MAX_SUGGESTED)
                            .map(route -> route.get(route.size() - 1).to().table())
                            .distinct()
                            .collect(joining(", "))));
        }
        return findings;
    }

    /** One inspection of all routes reads each table once. Only if that fails is each route inspected by itself. */
    private boolean serverAcceptsAll(List<List<Hop>> routes) throws SQLException {
        try {
            checkOnServer(spec.withPaths(routes.stream()
                    .flatMap(route -> extended(missingJoins(route)).joins().stream())
                    .distinct()
                    .toList()));
            return true;
        } catch (Refusal refused) {
            return false;
        }
    }

    /** Throws the refusal that a settings file with these further joins would get. */
    private FilterSpec extended(List<String> joins) {
        if (!joins.stream().allMatch(join -> join.matches(JoinsLine.PLAIN))) {
            throw new Refusal("A name has a character that a settings file would read as an escape or a variable.");
        }
        return spec.withJoins(settings, joins, database.url());
    }

    private void checkOnServer(FilterSpec extended) throws SQLException {
        FilterInspector.checkJoins(primary, extended, database.isOnlyServer(), inspection);
    }

    /** The route's hops that the filter lacks, with arrows, so that joins which form a circle evict no more. */
    private List<String> missingJoins(List<Hop> route) {
        JoinsLine line = JoinsLine.of(spec, database.url());
        List<String> missing = new ArrayList<>();
        for (Hop hop : route) {
            JoinSpec step =
                    new JoinSpec(spelled(hop.to()), hop.toColumns(), spelled(hop.from()), hop.fromColumns(), null);
            String written = line.written(step, true);
            if (spec.joins().stream().noneMatch(path -> line.written(path, true).equalsIgnoreCase(written))) {
                missing.add(written);
            }
        }
        return missing;
    }

    private TablePattern spelled(TableName table) {
        return JoinsLine.spelled(table, spec, primary.server().foldsNames());
    }

    private List<Hop> foreignKeys(String schema) throws SQLException {
        return Sql.rows(
                        primary.connection(),
                        "SELECT CONSTRAINT_NAME, TABLE_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, COLUMN_NAME,"
                                + " REFERENCED_COLUMN_NAME FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = ?"
                                + " AND REFERENCED_TABLE_NAME IS NOT NULL ORDER BY TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION",
                        schema)
                .stream()
                .collect(groupingBy(row -> row.subList(0, 2), LinkedHashMap::new, toList()))
                .values()
                .stream()
                .map(rows -> new Hop(
                        primary.server().fold(new TableName(schema, rows.get(0).get(1))),
                        Lists.transform(rows, row -> row.get(4)),
                        primary.server()
                                .fold(new TableName(
                                        rows.get(0).get(2), rows.get(0).get(3))),
                        Lists.transform(rows, row -> row.get(5)),
                        true))
                .toList();
    }
}
