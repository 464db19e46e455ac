package io.bloomgate.daemon.operate.check;

import static io.bloomgate.daemon.operate.check.Finding.Level.ADVICE;
import static io.bloomgate.daemon.operate.check.Finding.Level.NOTE;

import com.google.common.collect.Lists;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey.Action;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.Indexes;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.PrimaryConnection;
import io.bloomgate.daemon.source.server.Sql;
import io.bloomgate.format.KeyEncoding;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a filter's tables will cost. It reads the catalogue only, and no row. */
record TableAdvice(PrimaryConnection primary, FilterSchema inspection, String subject) {
    private static final int MAX_NAMED = 3;
    private static final int MAX_LISTED = 256;

    String summary() {
        int tables = inspection.tables().size();
        if (tables == 0) {
            return "none of its tables is on this server";
        }
        String keys = inspection.encoding().equals(KeyEncoding.WHOLE_TABLE)
                ? "any change evicts every entry,"
                : inspection.encoding().columns().stream()
                                .map(KeyEncoding::kind)
                                .collect(Collectors.joining(", ")) + " keys";
        return keys + " in " + tables + (tables == 1 ? " table" : " tables") + " of "
                + inspection.tables().stream()
                        .map(table -> table.name().schema())
                        .distinct()
                        .collect(Collectors.joining(", "))
                + (inspection.whyNoKey() == null ? "" : ", since its key cannot be followed: " + inspection.whyNoKey());
    }

    /** A pattern may match more than was meant. */
    Optional<Finding> matchedTables(FilterSpec spec) {
        if (inspection.tables().isEmpty() || spec.tables().stream().noneMatch(TablePattern::isWild)) {
            return Optional.empty();
        }
        List<TableName> keyless = inspection.keyless().stream()
                .sorted(Comparator.comparing(TableName::toString))
                .toList();
        return Optional.of(NOTE.about(
                subject,
                "it follows %s.%s",
                some(Lists.transform(inspection.tables(), TableSchema::name), MAX_LISTED),
                keyless.isEmpty()
                        ? ""
                        : " It passes over these, which lack the key: " + some(keyless, MAX_LISTED) + "."));
    }

    /** InnoDB's estimate of the rows. */
    long rows() throws SQLException {
        long rows = 0;
        for (TableSchema table : inspection.tables()) {
            for (List<String> row : Sql.rows(
                    primary.connection(),
                    "SELECT COALESCE(TABLE_ROWS, 0) FROM information_schema.TABLES" + Sql.OF_TABLE,
                    table.name().schema(),
                    table.name().table())) {
                rows += Long.parseLong(row.get(0));
            }
        }
        return rows;
    }

    Optional<Finding> missingIndex() throws SQLException {
        List<TableSchema> bare = new ArrayList<>();
        for (TableSchema table : inspection.tables()) {
            if (Indexes.of(primary.connection(), table.name())
                            .orderOf(table.key().names())
                            .isEmpty()
                    && table.key().hasReliableOrder()) {
                bare.add(table);
            }
        }
        return bare.stream()
                .findFirst()
                .map(first -> ADVICE.about(
                        subject,
                        "no index begins with the whole key in %s, so a rebuild reads the table in one long statement."
                                + " Run ALTER TABLE %s ADD INDEX (%s)",
                        some(Lists.transform(bare, TableSchema::name), MAX_NAMED),
                        first.name().quoted(),
                        first.key().quoted()));
    }

    List<Finding> cascades() {
        ForeignKeyGraph keys = inspection.foreignKeys();
        return Stream.of(
                        parents(cascade -> cascade.onDelete() != Action.NONE && !cascade.canBeLookedUp())
                                .map(parents -> ADVICE.about(
                                        subject,
                                        "each delete from %s cascades through a column of a type that the daemon"
                                                + " cannot look up, and clears all the filter's cached entries. That is"
                                                + " harmless if such deletes are rare.",
                                        parents)),
                        parents(keys::changesKeys)
                                .map(parents -> ADVICE.about(
                                        subject,
                                        "each change of a referenced key in %s cascades with no row event, and causes a"
                                                + " rebuild. That is harmless if those keys never change.",
                                        parents)))
                .flatMap(Optional::stream)
                .toList();
    }

    private Optional<String> parents(Predicate<CascadingForeignKey> kind) {
        List<TableName> parents = inspection.foreignKeys().all().stream()
                .filter(kind)
                .map(CascadingForeignKey::parent)
                .distinct()
                .toList();
        return parents.isEmpty() ? Optional.empty() : Optional.of(some(parents, MAX_NAMED));
    }

    private static String some(List<TableName> tables, int most) {
        return tables.stream().limit(most).map(TableName::toString).collect(Collectors.joining(", "))
                + (tables.size() > most ? " and " + (tables.size() - most) + " more" : "");
    }
}
