package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.NOTE;

import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Suggests joins from the foreign keys to and from a filter's table, and says what its joins will cost. */
record JoinAdvice(PrimaryConnection primary, FilterSchema inspection, FilterSpec spec, String subject) {
    private static final int MAX_SUGGESTED = 32;

    List<Finding> findings(boolean isOnlyServer) throws SQLException {
        List<Finding> findings = new ArrayList<>();
        if (!isOnlyServer && inspection.joins().lookUps() > 0) {
            findings.add(ADVICE.about(
                    subject,
                    "over several servers, only a join on the whole key evicts single keys. Each change to a table that"
                            + " is joined in another way clears all entries."));
        }
        spec.joins().forEach(path -> findings.add(NOTE.about(subject, "it follows %s", path)));
        // The shards of a pattern would each suggest their own.
        List<String> joins = inspection.tables().size() == 1
                ? suggestions(inspection.tables().get(0).name())
                : List.of();
        if (!joins.isEmpty()) {
            findings.add(NOTE.about(
                    subject,
                    "if its values are also made from these related tables, add them to %s: %s",
                    spec.setting("joins"),
                    String.join(", ", joins)));
        }
        return findings;
    }

    private boolean isJoined(TableName other, String column, String ownColumn) {
        return spec.joins().stream()
                .anyMatch(join -> join.onward() == null
                        && join.table().matches(other, primary.server().foldsNames())
                        && join.columns().stream().anyMatch(column::equalsIgnoreCase)
                        && join.toColumns().stream().anyMatch(ownColumn::equalsIgnoreCase));
    }

    private List<String> suggestions(TableName own) throws SQLException {
        Map<List<String>, List<String>> conditions = new LinkedHashMap<>();
        for (List<String> link : Sql.rows(
                primary.connection(),
                "SELECT CONSTRAINT_NAME, TABLE_NAME, COLUMN_NAME, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME"
                        + " FROM information_schema.KEY_COLUMN_USAGE WHERE TABLE_SCHEMA = ? AND REFERENCED_TABLE_SCHEMA = ?"
                        + " AND ? IN (TABLE_NAME, REFERENCED_TABLE_NAME) ORDER BY TABLE_NAME, CONSTRAINT_NAME, ORDINAL_POSITION",
                own.schema(),
                own.schema(),
                own.table())) {
            boolean isChild = link.get(1).equals(own.table());
            TableName other = new TableName(own.schema(), link.get(isChild ? 3 : 1));
            if (!isJoined(other, link.get(isChild ? 4 : 2), link.get(isChild ? 2 : 4))) {
                conditions
                        .computeIfAbsent(link.subList(0, 2), unused -> new ArrayList<>())
                        .add(other + "." + link.get(isChild ? 4 : 2) + "="
                                + spec.tables().get(0) + "." + link.get(isChild ? 2 : 4));
            }
        }
        return conditions.values().stream()
                .limit(MAX_SUGGESTED)
                .map(each -> String.join(" and ", each))
                .toList();
    }
}
