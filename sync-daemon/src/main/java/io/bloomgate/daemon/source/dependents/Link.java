package io.bloomgate.daemon.source.dependents;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.JoinStep;
import io.bloomgate.daemon.source.schema.LinkColumn;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One step from changed rows to the rows that depend on them: a join, or a foreign key that cascades deletes. */
public final class Link {
    /** The two kinds differ in where their rows can be found. */
    public enum Kind {
        /** The children are gone by the time that the delete is streamed, so they are read from a snapshot. */
        CASCADE,
        /** The joined rows are read as they are now. */
        JOIN
    }

    final Kind kind;

    /** The tables whose rows lead here, each with its columns. */
    final Map<TableName, List<LinkColumn>> from;

    /** The tables in which rows are looked up, with their columns in the same order. */
    final Map<TableName, List<LinkColumn>> to;

    /** Whether the rows that it finds may be the filter's own, and so give keys. */
    final boolean reachesKeys;

    /** If the changed row holds the whole key, so that nothing is looked up: the place of each key column in it. */
    final @Nullable List<Integer> keyAt;

    /** Why the rows cannot be looked up; null if they can. */
    final @Nullable String obstacle;

    /**
     * The links that lead on from the rows that this one finds. The graph fills it, since cascades may form a cycle.
     */
    final List<Link> onward = new ArrayList<>();

    Link(JoinStep join, @Nullable String obstacle) {
        this.kind = Kind.JOIN;
        this.from = join.from();
        this.to = join.to();
        this.reachesKeys = join.onward() == null;
        this.keyAt = join.keyAt();
        this.obstacle = obstacle;
    }

    Link(CascadingForeignKey foreignKey, @Nullable String obstacle) {
        this.kind = Kind.CASCADE;
        this.from = Map.of(foreignKey.parent(), foreignKey.referenced());
        this.to = Map.of(foreignKey.child(), foreignKey.columns());
        this.reachesKeys = true;
        this.keyAt = null;
        this.obstacle = obstacle;
    }

    public boolean needsLookUp() {
        return keyAt == null;
    }
}
