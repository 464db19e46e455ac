package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;

import java.io.DataInput;
import java.io.IOException;

/**
 * A reader asks which tables a statement reads. The daemon's reply is a {@link Reading} with the same id.
 *
 * @param epoch names the daemon that is meant, as in a {@link Message.Ask}
 * @param since the last change of {@link Tables#DEFINITIONS} that the reader knows, on that daemon's clock. The reply
 *     must go by definitions that were read after it became visible.
 * @param server the connection's {@link Tables#SERVER_IDENTITY}; empty for a question about a filter
 * @param schema the connection's default schema, or empty
 * @param filter the filter of the cache that loads, or empty
 * @param shape the statement, with no comment and with {@code ?} for each literal and for each list of them after
 *     {@code IN}. If it is empty, the question is which tables the filter's entries depend on.
 */
public record Question(long id, long epoch, long since, String server, String schema, String filter, String shape)
        implements Message {
    public static final int MAX_SHAPE_CHARS = 20_000;

    static final byte KIND = 'Q';

    public Question {
        checkArgument(shape.length() <= MAX_SHAPE_CHARS);
    }

    @Override
    public byte[] encode() {
        return Fields.encode(KIND, out -> {
            out.writeLong(id);
            out.writeLong(epoch);
            out.writeLong(since);
            out.writeUTF(server);
            out.writeUTF(schema);
            out.writeUTF(filter);
            out.writeUTF(shape);
        });
    }

    static Question read(DataInput in) throws IOException {
        return new Question(
                in.readLong(), in.readLong(), in.readLong(), in.readUTF(), in.readUTF(), in.readUTF(), in.readUTF());
    }
}
