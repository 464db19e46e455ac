package io.bloomgate.format;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a statement reads: the reply to the {@link Question} with this id. Parameters are counted from zero, over the
 * {@code ?} signs of its shape.
 *
 * @param uses one for each place where it reads a table; empty unless the scope is {@link Scope#TABLES}
 * @param why for the operator, the reason for any other scope
 */
public record Reading(long id, Scope scope, List<Use> uses, List<Advice> advice, String why) implements Message {
    static final byte KIND = 'T';

    /** How much is known of what it reads, from the most to the least. */
    public enum Scope {
        TABLES,
        /** It cannot be seen through, so a change to any table may change its result. */
        EVERY_TABLE,
        /** It runs on a server, or in a schema, whose changes the daemon does not follow. */
        ELSEWHERE
    }

    /**
     * One read of a table or a view.
     *
     * @param table its {@link Tables#anyChange}
     * @param changes the kinds of change that can change what is read: the table's own, and those that cascade to it
     * @param keyParameters the filter evicts by key for this read if these parameters equal the key's parts, in their
     *     order. Empty if it always does, and null if it never does.
     */
    public record Use(
            String table, List<String> changes, @Nullable List<Integer> keyParameters) {
        private void write(DataOutput out) throws IOException {
            out.writeUTF(table);
            Fields.writeList(out, changes, out::writeUTF);
            out.writeBoolean(keyParameters != null);
            if (keyParameters != null) {
                Fields.writeList(out, keyParameters, out::writeInt);
            }
        }

        private static Use read(DataInput in) throws IOException {
            return new Use(
                    in.readUTF(),
                    Fields.readList(in, in::readUTF),
                    in.readBoolean() ? Fields.readList(in, in::readInt) : null);
        }
    }

    /**
     * Settings of the daemon under which this statement would be evicted by key, if these parameters are the key.
     *
     * @param filter the filter that the cache must then name
     * @param lines as they go into the daemon's properties file; none if that filter is right as it is
     */
    public record Advice(List<Integer> keyParameters, String filter, List<String> lines) {
        private void write(DataOutput out) throws IOException {
            Fields.writeList(out, keyParameters, out::writeInt);
            out.writeUTF(filter);
            Fields.writeList(out, lines, out::writeUTF);
        }

        private static Advice read(DataInput in) throws IOException {
            return new Advice(Fields.readList(in, in::readInt), in.readUTF(), Fields.readList(in, in::readUTF));
        }
    }

    /** A reply that names no table. */
    public static Reading unknown(long id, Scope scope, String why) {
        return new Reading(id, scope, List.of(), List.of(), why);
    }

    @Override
    public byte[] encode() {
        return Fields.encode(KIND, out -> {
            out.writeLong(id);
            out.writeUTF(scope.name());
            Fields.writeList(out, uses, use -> use.write(out));
            Fields.writeList(out, advice, each -> each.write(out));
            out.writeUTF(why);
        });
    }

    static Reading read(DataInput in) throws IOException {
        return new Reading(
                in.readLong(),
                Scope.valueOf(in.readUTF()),
                Fields.readList(in, () -> Use.read(in)),
                Fields.readList(in, () -> Advice.read(in)),
                in.readUTF());
    }
}
