package io.bloomgate.format;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.io.ByteArrayInputStream;
import java.io.DataInput;
import java.io.DataInputStream;
import java.io.DataOutput;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Writes and reads the messages that hold texts and lists. */
final class Fields {
    interface Writer<T> {
        void write(T value) throws IOException;
    }

    interface Reader<T> {
        T read() throws IOException;
    }

    private Fields() {}

    static byte[] encode(byte kind, Writer<DataOutput> fields) {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeByte(Layout.VERSION);
        out.writeByte(kind);
        try {
            fields.write(out);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return out.toByteArray();
    }

    @SuppressWarnings("ByteBufferBackingArray") // Message.decode wraps a whole array.
    static DataInputStream rest(ByteBuffer in) {
        return new DataInputStream(new ByteArrayInputStream(in.array(), in.position(), in.remaining()));
    }

    static <T> void writeList(DataOutput out, List<T> list, Writer<T> element) throws IOException {
        out.writeInt(list.size());
        for (T each : list) {
            element.write(each);
        }
    }

    static <T> List<T> readList(DataInput in, Reader<T> element) throws IOException {
        List<T> list = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            list.add(element.read());
        }
        return List.copyOf(list);
    }
}
