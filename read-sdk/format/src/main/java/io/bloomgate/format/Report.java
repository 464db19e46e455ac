package io.bloomgate.format;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.io.ByteArrayDataOutput;
import com.google.common.io.ByteStreams;
import com.google.common.primitives.Longs;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * What one reader's caches on a filter have done since its last report.
 *
 * @param epoch names the daemon that is meant, as in an {@link Message.Ask}
 * @param reader tells this process from others of the same name
 * @param counts for each cache, a count for each of {@link #EVENTS}
 * @param isLast whether the reader is closing, so that its silence is no fault
 */
public record Report(
        long epoch, long reader, String name, String version, Map<String, List<Long>> counts, boolean isLast)
        implements Message {
    /** The SDK's {@code CacheStats.Event}s. A message gives them by position, so a new one goes at the end. */
    public static final List<String> EVENTS = List.of(
            "near_hit",
            "redis_hit",
            "rejection",
            "load",
            "load_failure",
            "refresh",
            "spot_check",
            "unconfirmed",
            "overload",
            "deadline",
            "shadow_rejection",
            "shadow_wrong",
            "wrong_rejection",
            "stale_hit",
            "replica_load",
            "lagging_load",
            "request",
            "not_found",
            "shared_load",
            "unstored_load",
            "overruled_rejection",
            "audit",
            "wrong_value",
            "varying_value");

    public static final Duration INTERVAL = Duration.ofSeconds(3);
    public static final int MAX_CACHES = 256;
    static final byte KIND = 'R';

    private static final int MAX_NAME_CHARS = 64;

    public Report {
        name = plain(name);
        version = plain(version);
        checkArgument(counts.size() <= MAX_CACHES);
    }

    /** Makes a name safe for logs, terminals and pages. */
    private static String plain(String text) {
        return Ascii.truncate(text.replaceAll("[^\\w.:@-]", "_"), MAX_NAME_CHARS, "");
    }

    @Override
    public byte[] encode() {
        ByteArrayDataOutput out = ByteStreams.newDataOutput();
        out.writeByte(Layout.VERSION);
        out.writeByte(KIND);
        out.writeLong(epoch);
        out.writeLong(reader);
        out.writeBoolean(isLast);
        out.writeUTF(name);
        out.writeUTF(version);
        counts.forEach((cache, each) -> {
            out.writeUTF(cache);
            out.writeByte(each.size());
            each.forEach(out::writeLong);
        });
        return out.toByteArray();
    }

    /** A reader of another version may count more or fewer events. */
    static Report read(ByteBuffer in) {
        long epoch = in.getLong();
        long reader = in.getLong();
        boolean isLast = in.get() != 0;
        String name = text(in);
        String version = text(in);
        Map<String, List<Long>> counts = new LinkedHashMap<>();
        while (in.hasRemaining()) {
            String cache = Layout.checkName("cache", text(in));
            long[] sent = LongStream.range(0, Byte.toUnsignedInt(in.get()))
                    .map(nth -> Math.max(0, in.getLong()))
                    .toArray();
            counts.put(cache, Longs.asList(Arrays.copyOf(sent, EVENTS.size())));
        }
        return new Report(epoch, reader, name, version, counts, isLast);
    }

    private static String text(ByteBuffer in) {
        byte[] bytes = new byte[Short.toUnsignedInt(in.getShort())];
        in.get(bytes);
        return new String(bytes, UTF_8);
    }
}
