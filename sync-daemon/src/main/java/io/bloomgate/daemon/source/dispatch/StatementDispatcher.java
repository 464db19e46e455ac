package io.bloomgate.daemon.source.dispatch;

import com.google.common.base.CharMatcher;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.sql.Alteration;
import io.bloomgate.daemon.source.sql.StatementEffect;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Classifies each statement in the binlog, and tells each filter what it may have done to that filter's tables. No
 * message quotes a statement, since it may contain secrets.
 */
final class StatementDispatcher {
    private static final String STATEMENT_FORM = " under binlog_format=STATEMENT or MIXED";

    private final List<Subscription> subscriptions;
    private final ServerInfo server;
    private final List<TablePattern> unrelated;

    StatementDispatcher(List<Subscription> subscriptions, ServerInfo server, List<TablePattern> unrelated) {
        this.subscriptions = subscriptions;
        this.server = server;
        this.unrelated = unrelated;
    }

    /** @param end the position at which the statement's event ends */
    void onStatement(Query query, Set<StatementEffect> readings, BinlogPosition end) {
        List<StatementEffect> effects = readings.stream()
                .filter(effect -> !(effect instanceof StatementEffect.Harmless))
                .toList();
        if (!effects.isEmpty()) {
            forEachLive(subscription -> effects.forEach(new FilterImpact(subscription, query, end)::apply));
        }
    }

    boolean isUnrelated(TableName table) {
        return unrelated.stream().anyMatch(pattern -> pattern.matches(table, server.foldsNames()));
    }

    void missAll(String reason) {
        forEachLive(subscription -> subscription.miss(reason));
    }

    void loseTrackOfAll(String reason, BinlogPosition end) {
        forEachLive(subscription -> loseTrack(subscription, reason, end));
    }

    private static void loseTrack(Subscription subscription, String reason, BinlogPosition end) {
        subscription.schemaTracker().loseTrack(reason);
        subscription.schemaTracker().startRefresh().noteDdl(null, end);
    }

    private void forEachLive(Consumer<Subscription> action) {
        for (Subscription subscription : subscriptions) {
            if (subscription.changes().isLive()) {
                action.accept(subscription);
            } else {
                subscription.passOver();
            }
        }
    }

    /** Applies one statement to one filter. */
    private final class FilterImpact {
        private final Subscription subscription;
        private final SchemaTracker schemaTracker;
        private final Query query;
        private final BinlogPosition end;
        private boolean hasReportedGarbledName;

        FilterImpact(Subscription subscription, Query query, BinlogPosition end) {
            this.subscription = subscription;
            this.schemaTracker = subscription.schemaTracker();
            this.query = query;
            this.end = end;
        }

        void apply(StatementEffect statement) {
            if (statement instanceof StatementEffect.Writes write) {
                onWrite(
                        write.targets(),
                        !write.targets().isEmpty()
                                && firstRelated(write.targets()).isEmpty());
            } else if (statement instanceof StatementEffect.WritesOnly write) {
                onWrite(Set.of(write.table()), true);
            } else if (statement instanceof StatementEffect.Creates create) {
                onDdl(create.table(), false, schemaTracker::onCreate);
            } else if (statement instanceof StatementEffect.Drops drop) {
                drop.tables().forEach(table -> onDdl(table, true, schemaTracker::onDrop));
            } else if (statement instanceof StatementEffect.Replaces replace) {
                replace.tables().forEach(table -> onDdl(table, true, schemaTracker::onReplace));
            } else if (statement instanceof StatementEffect.Alters alter) {
                onAlter(alter.table(), alter.alteration());
            } else if (statement instanceof StatementEffect.DropsSchema drop) {
                onDropOfSchema(drop.schema());
            } else if (statement instanceof StatementEffect.TooLong && mayWriteRelevantSchema()) {
                loseTrack(subscription, "the binlog has DDL that is too long to be read", end);
            }
        }

        private void onAlter(TableName table, Alteration alteration) {
            if (alteration
                    .namedColumns()
                    .anyMatch(column ->
                            subscription.spec().columns().stream().anyMatch(key -> mayBeGarbled(key, column)))) {
                onDdl(table, true, schemaTracker::onReplace);
            } else {
                onDdl(table, alteration.dropsConstraint(), name -> schemaTracker.onAlter(name, alteration));
            }
        }

        private void onDdl(TableName logged, boolean mayDropForeignKeys, Consumer<TableName> action) {
            if (mayBeGarbledDependency(logged)) {
                // Each character set gives another spelling of the same name.
                if (!hasReportedGarbledName) {
                    loseTrack(subscription, "DDL changed " + logged, end);
                }
                hasReportedGarbledName = true;
                return;
            }
            TableName name = server.fold(logged);
            action.accept(name);
            SchemaRefresh refresh = schemaTracker.refresh();
            if (refresh != null) {
                boolean isKnown = schemaTracker.dependsOn(name);
                refresh.noteDdl(name, end);
                if (mayDropForeignKeys && !isKnown) {
                    refresh.noteUnknownChange(name);
                }
            }
        }

        private void onDropOfSchema(String schema) {
            if (dependsOnSchema(schema)) {
                loseTrack(subscription, "the schema " + schema + " was dropped", end);
            }
        }

        /** @param reachesNoOthers true if no trigger, view or function can have carried the write to other tables */
        private void onWrite(Set<TableName> targets, boolean reachesNoOthers) {
            Optional<TableName> own = targets.stream().filter(this::dependsOn).findFirst();
            if (own.isPresent()) {
                // CREATE TABLE ... SELECT also makes the table.
                targets.forEach(this::replaceIfNew);
                subscription.miss("a session wrote to " + own.get() + STATEMENT_FORM);
            } else if (!reachesNoOthers && mayWriteRelevantSchema()) {
                subscription.miss(firstRelated(targets)
                        .map(table -> "a session wrote to " + table + STATEMENT_FORM + ", and a trigger, view or"
                                + " function may have carried that to any table. If none can, add it to"
                                + " bloomgate.unrelated-tables")
                        .orElse("a session wrote rows" + STATEMENT_FORM));
            }
            SchemaRefresh refresh = schemaTracker.refresh();
            if (refresh != null && reachesNoOthers) {
                targets.forEach(table -> refresh.noteUnknownChange(server.fold(table)));
            } else if (refresh != null) {
                refresh.noteUnknownRows();
            }
        }

        private void replaceIfNew(TableName logged) {
            TableName name = server.fold(logged);
            if (mayBeGarbledDependency(logged)
                    || (schemaTracker.holdsKeys(name)
                            && schemaTracker.tableLike(name).isEmpty())) {
                onDdl(logged, false, schemaTracker::onReplace);
            }
        }

        /** Returns the first target that is not listed in {@code bloomgate.unrelated-tables}. */
        private Optional<TableName> firstRelated(Set<TableName> targets) {
            return targets.stream().filter(table -> !isUnrelated(table)).findFirst();
        }

        private boolean mayWriteRelevantSchema() {
            Set<String> written = query.writtenSchemas();
            return written == null || written.stream().anyMatch(this::dependsOnSchema);
        }

        private boolean dependsOn(TableName logged) {
            TableName name = server.fold(logged);
            return schemaTracker.dependsOn(name) || mayBeGarbledDependency(logged);
        }

        private boolean dependsOnSchema(String logged) {
            return schemaTracker.hasParentThat(parent -> mayBeSame(parent.schema(), logged))
                    || subscription.spec().allTables().anyMatch(pattern -> mayMatch(pattern.schema(), logged));
        }

        /**
         * Returns true if the name may be that of a table that the filter depends on, in another character set. The
         * daemon may decode such a name differently from the server, so any two names beyond ASCII may be the same.
         */
        private boolean mayBeGarbledDependency(TableName logged) {
            if (query.isUtf8() || CharMatcher.ascii().matchesAllOf(logged.toString())) {
                return false;
            }
            Predicate<TableName> isLike =
                    name -> mayBeSame(name.schema(), logged.schema()) && mayBeSame(name.table(), logged.table());
            return schemaTracker.hasParentThat(isLike)
                    || subscription
                            .spec()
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
