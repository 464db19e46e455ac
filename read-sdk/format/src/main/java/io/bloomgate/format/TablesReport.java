package io.bloomgate.format;

import java.io.DataInputStream;
import java.io.IOException;
import java.util.List;

/**
 * What one cache's loads have read, in one reader. It is sent to the {@link Tables} filter's daemon with each
 * {@link Report}. Its texts come from a reader, so whoever shows them must escape them.
 *
 * @param epoch names the daemon that is meant, as in a {@link Message.Ask}
 * @param filter the cache's filter, or empty
 * @param notes why some loads follow every table, or are not followed
 * @param advice the lines that would have it evicted by key
 * @param ignored its {@code ignoreTables}, in lower case; an earlier release sends none
 */
public record TablesReport(
        long epoch,
        String cache,
        String filter,
        List<Table> tables,
        List<String> notes,
        List<String> advice,
        List<String> ignored)
        implements Message {
    /** Stands for all tables, where a load cannot be seen through. */
    public static final String EVERY_TABLE = "*";

    static final byte KIND = 'U';

    /**
     * One table that the cache's loads have read.
     *
     * @param evictsAll whether some load's read was not covered by the filter, so that any change ends its entry
     * @param entriesEnded how many entries this reader has found ended in that way, since its last report
     */
    public record Table(String name, boolean evictsAll, long entriesEnded) {}

    @Override
    public byte[] encode() {
        return Fields.encode(KIND, out -> {
            out.writeLong(epoch);
            out.writeUTF(cache);
            out.writeUTF(filter);
            Fields.writeList(out, tables, table -> {
                out.writeUTF(table.name());
                out.writeBoolean(table.evictsAll());
                out.writeLong(table.entriesEnded());
            });
            Fields.writeList(out, notes, out::writeUTF);
            Fields.writeList(out, advice, out::writeUTF);
            Fields.writeList(out, ignored, out::writeUTF);
        });
    }

    static TablesReport read(DataInputStream in) throws IOException {
        return new TablesReport(
                in.readLong(),
                Layout.checkName("cache", in.readUTF()),
                in.readUTF(),
                Fields.readList(in, () -> new Table(in.readUTF(), in.readBoolean(), in.readLong())),
                Fields.readList(in, in::readUTF),
                Fields.readList(in, in::readUTF),
                in.available() > 0 ? Fields.readList(in, in::readUTF) : List.of());
    }
}
