package io.bloomgate.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import java.nio.ByteBuffer;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * A daemon tells readers of a mark, and of how far each of its filters must have come to show the writes that were
 * announced up to there.
 *
 * @param marksId the id in the marks' key. Channels span Redis's numbered databases, so this names the deployment.
 * @param areInUse whether any write has been announced. A mark is also raised when a process connects.
 * @param number counts this daemon's rounds, so that a reader notices when it has missed one
 */
public record Round(long marksId, long mark, boolean areInUse, long daemon, long number, Map<String, Filter> filters)
        implements Message {
    static final byte KIND = 'N';

    /** What became of one filter's fence. */
    public enum Outcome {
        PASSED,
        /** It is still under way, as behind a large transaction. */
        LATE,
        FAILED
    }

    /**
     * One filter's part of a round.
     *
     * @param floors by partition, the stamp of its last change, if that differs from what earlier rounds have said
     */
    public record Filter(Outcome outcome, Map<Integer, Stamp> floors) {}

    @Override
    public byte[] encode() {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeByte(Layout.VERSION);
        out.writeByte(KIND);
        out.writeLong(marksId);
        out.writeLong(mark);
        out.writeBoolean(areInUse);
        out.writeLong(daemon);
        out.writeLong(number);
        filters.forEach((name, filter) -> {
            out.writeByte(name.length());
            out.write(name.getBytes(UTF_8));
            out.writeByte(filter.outcome().name().charAt(0));
            Stamp.write(filter.floors(), out);
        });
        return out.toByteArray();
    }

    static Round read(ByteBuffer in) {
        return new Round(in.getLong(), in.getLong(), in.get() != 0, in.getLong(), in.getLong(), filters(in));
    }

    private static Map<String, Filter> filters(ByteBuffer in) {
        Map<String, Filter> filters = new LinkedHashMap<>();
        while (in.hasRemaining()) {
            byte[] name = new byte[Byte.toUnsignedInt(in.get())];
            in.get(name);
            Outcome outcome =
                    switch (in.get()) {
                        case 'P' -> Outcome.PASSED;
                        case 'L' -> Outcome.LATE;
                        default -> Outcome.FAILED;
                    };
            filters.put(new String(name, UTF_8), new Filter(outcome, Stamp.readByPartition(in)));
        }
        return filters;
    }
}
