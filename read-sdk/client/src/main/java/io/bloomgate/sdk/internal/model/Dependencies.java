package io.bloomgate.sdk.internal.model;

import com.google.common.base.Splitter;
import com.google.common.primitives.ImmutableLongArray;
import io.bloomgate.format.Reading.Scope;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The tables that an entry's load read and its filter does not cover, and when that load began. The entry is good while
 * none of them has changed since.
 */
public final class Dependencies {
    /**
     * The beginning of a load, on the clock of the daemon that led then.
     *
     * @param leader the high half of that daemon's epochs, or zero if none was known
     * @param shown the load is sure to see the changes before this time
     * @param heard the changes up to this time were in the binlog before it began, so it has probably seen them
     */
    public record Moment(long leader, long shown, long heard) {}

    /** A label gives the scope by its place here. */
    private static final List<Scope> SCOPES = List.of(Scope.TABLES, Scope.EVERY_TABLE, Scope.ELSEWHERE);

    private static final int FIXED_PARTS = 4;
    private static final int RADIX = Character.MAX_RADIX;

    private final Moment began;
    private final Scope scope;
    private final ImmutableLongArray changes;

    /** Saves a near hit the look at each table, while no table has changed. */
    private volatile long lastJudgedVersion = -1;

    /** @param changes the first halves of the keys of the kinds of change that end the entry */
    public Dependencies(Moment began, Scope scope, ImmutableLongArray changes) {
        this.began = began;
        this.scope = scope;
        this.changes = changes;
    }

    static Dependencies parse(String text) {
        List<String> parts = Splitter.on(',').splitToList(text);
        return new Dependencies(
                new Moment(number(parts.get(1)), number(parts.get(2)), number(parts.get(3))),
                SCOPES.get(Integer.parseInt(parts.get(0))),
                ImmutableLongArray.copyOf(parts.stream().skip(FIXED_PARTS).mapToLong(Dependencies::number)));
    }

    private static long number(String text) {
        return Long.parseLong(text, RADIX);
    }

    /** Its form in an entry's label. */
    public String text() {
        return ImmutableLongArray.builder()
                .add(SCOPES.indexOf(scope))
                .add(began.leader())
                .add(began.shown())
                .add(began.heard())
                .addAll(changes)
                .build()
                .stream()
                .mapToObj(number -> Long.toString(number, RADIX))
                .collect(Collectors.joining(","));
    }

    public Moment began() {
        return began;
    }

    public Scope scope() {
        return scope;
    }

    public ImmutableLongArray changes() {
        return changes;
    }

    public boolean wasUnchangedAt(long versionOfChanges) {
        return lastJudgedVersion == versionOfChanges;
    }

    public void noteUnchangedAt(long versionOfChanges) {
        lastJudgedVersion = versionOfChanges;
    }
}
