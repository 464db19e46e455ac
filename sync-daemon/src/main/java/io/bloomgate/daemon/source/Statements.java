package io.bloomgate.daemon.source;

import com.google.common.base.CharMatcher;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.inspect.Server;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/** Tells filters what the binlog's statements mean for them. No message repeats a statement, which may hold secrets. */
final class Statements {
    private static final String STATEMENT_FORM = " under binlog_format=STATEMENT or MIXED";

    private final List<Watch> watches;
    private final Server server;
    private final List<TablePattern> unrelated;

    Statements(List<Watch> watches, Server server, List<TablePattern> unrelated) {
        this.watches = watches;
        this.server = server;
        this.unrelated = unrelated;
    }

    /** {@code end}: of the statement's event. */
    void onStatement(Query query, BinlogPosition end) {
        for (Statement statement : Statement.readings(query.sql(), query.defaultSchema(), query.isWhole())) {
            if (!(statement instanceof Statement.Harmless)) {
                tellAll(watch -> new Reading(watch, query, end).apply(statement));
            }
        }
    }

    void missAll(String reason) {
        tellAll(watch -> watch.miss(reason));
    }

    void loseTrackOfAll(String reason, BinlogPosition end) {
        tellAll(watch -> loseTrack(watch, reason, end));
    }

    private static void loseTrack(Watch watch, String reason, BinlogPosition end) {
        watch.definitions().loseTrack(reason);
        watch.definitions().openReview().noteDdl(null, end);
    }

    private void tellAll(Consumer<Watch> news) {
        for (Watch watch : watches) {
            if (watch.changes().isLive()) {
                news.accept(watch);
            } else {
                watch.passOver();
            }
        }
    }

    /** What one statement means for one filter. */
    private final class Reading {
        private final Watch watch;
        private final Definitions definitions;
        private final Query query;
        private final BinlogPosition end;

        Reading(Watch watch, Query query, BinlogPosition end) {
            this.watch = watch;
            this.definitions = watch.definitions();
            this.query = query;
            this.end = end;
        }

        void apply(Statement statement) {
            if (statement instanceof Statement.Writes write) {
                onWrite(
                        write.targets(),
                        !write.targets().isEmpty() && related(write.targets()).isEmpty());
            } else if (statement instanceof Statement.KeepsBooks write) {
                onWrite(Set.of(write.table()), true);
            } else if (statement instanceof Statement.Creates create) {
                onDdl(create.table(), false, definitions::onCreate);
            } else if (statement instanceof Statement.Drops drop) {
                drop.tables().forEach(table -> onDdl(table, true, definitions::onDrop));
            } else if (statement instanceof Statement.Replaces replace) {
                replace.tables().forEach(table -> onDdl(table, true, definitions::onReplace));
            } else if (statement instanceof Statement.Alters alter) {
                onAlter(alter.table(), alter.alteration());
            } else if (statement instanceof Statement.DropsSchema drop) {
                onDropOfSchema(drop.schema());
            } else if (statement instanceof Statement.TooLong && mayReachASchema()) {
                loseTrack(watch, "the binlog has DDL that is too long to be read", end);
            }
        }

        private void onAlter(TableName table, Alteration alteration) {
            if (alteration
                    .namedColumns()
                    .anyMatch(column -> watch.spec().columns().stream().anyMatch(key -> mayBeGarbled(key, column)))) {
                onDdl(table, true, definitions::onReplace);
            } else {
                onDdl(table, alteration.dropsConstraint(), name -> definitions.onAlter(name, alteration));
            }
        }

        private void onDdl(TableName logged, boolean mayDropLinks, Consumer<TableName> action) {
            if (mayBeGarbledNameOfOurs(logged)) {
                loseTrack(watch, "DDL changed " + logged, end);
                return;
            }
            TableName name = server.fold(logged);
            action.accept(name);
            Review review = definitions.review();
            if (review != null) {
                boolean isKnown = definitions.dependsOn(name);
                review.noteDdl(name, end);
                if (mayDropLinks && !isKnown) {
                    review.noteUnknownChange(name);
                }
            }
        }

        private void onDropOfSchema(String schema) {
            if (dependsOnSchema(schema)) {
                loseTrack(watch, "the schema " + schema + " was dropped", end);
            }
        }

        /** {@code reachesNoOthers}: nothing that the daemon cannot see carries the write to other tables. */
        private void onWrite(Set<TableName> targets, boolean reachesNoOthers) {
            Optional<TableName> own = targets.stream().filter(this::dependsOn).findFirst();
            if (own.isPresent()) {
                // CREATE TABLE ... SELECT also makes the table.
                targets.forEach(this::onDdlIfNew);
                watch.miss("a session wrote to " + own.get() + STATEMENT_FORM);
            } else if (!reachesNoOthers && mayReachASchema()) {
                watch.miss(related(targets)
                        .map(table -> "a session wrote to " + table + STATEMENT_FORM + ", and a trigger, view or"
                                + " function may have carried that to any table. If none can, add it to"
                                + " bloomgate.unrelated-tables")
                        .orElse("a session wrote rows" + STATEMENT_FORM));
            }
            Review review = definitions.review();
            if (review != null && reachesNoOthers) {
                targets.forEach(table -> review.noteUnknownChange(server.fold(table)));
            } else if (review != null) {
                review.noteUnknownRows();
            }
        }

        private void onDdlIfNew(TableName logged) {
            TableName name = server.fold(logged);
            if (mayBeGarbledNameOfOurs(logged)
                    || (definitions.holdsKeys(name)
                            && definitions.tableLike(name).isEmpty())) {
                onDdl(logged, false, definitions::onReplace);
            }
        }

        /** The first that the operator has not called unrelated. */
        private Optional<TableName> related(Set<TableName> targets) {
            return targets.stream()
                    .filter(table ->
                            unrelated.stream().noneMatch(pattern -> pattern.matches(table, server.foldsNames())))
                    .findFirst();
        }

        private boolean mayReachASchema() {
            Set<String> written = query.writtenSchemas();
            return written == null || written.stream().anyMatch(this::dependsOnSchema);
        }

        private boolean dependsOn(TableName logged) {
            TableName name = server.fold(logged);
            return definitions.dependsOn(name) || mayBeGarbledNameOfOurs(logged);
        }

        private boolean dependsOnSchema(String logged) {
            return definitions.hasParentThat(parent -> mayBeSame(parent.schema(), logged))
                    || watch.spec().allTables().anyMatch(pattern -> mayMatch(pattern.schema(), logged));
        }

        /** A statement is logged in its session's character set. */
        private boolean mayBeGarbledNameOfOurs(TableName logged) {
            if (query.isUtf8() || CharMatcher.ascii().matchesAllOf(logged.toString())) {
                return false;
            }
            Predicate<TableName> isLike =
                    name -> mayBeSame(name.schema(), logged.schema()) && mayBeSame(name.table(), logged.table());
            return definitions.hasParentThat(isLike)
                    || watch.spec()
                            .allTables()
                            .anyMatch(pattern -> mayMatch(pattern.schema(), logged.schema())
                                    && mayMatch(pattern.table(), logged.table()));
        }

        private boolean mayBeSame(String name, String logged) {
            return mayMatch(new TablePattern.Name(name, false), logged);
        }

        private boolean mayMatch(TablePattern.Name pattern, String logged) {
            return pattern.matches(logged, server.foldsNames()) || mayBeGarbled(pattern.text(), logged);
        }

        private boolean mayBeGarbled(String name, String logged) {
            return !query.isUtf8()
                    && !CharMatcher.ascii().matchesAllOf(logged)
                    && !CharMatcher.ascii().matchesAllOf(name);
        }
    }
}
