package io.bloomgate.daemon.filter;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.util.List;
import java.util.Optional;

/**
 * A point from which a stream can resume.
 *
 * @param fileCreated tells the binlog file from a later one of the same name; zero if not known yet
 */
public record Checkpoint(String server, BinlogPosition position, long fileCreated) {
    public static Optional<Checkpoint> parse(String text) {
        List<String> parts = Splitter.on(' ').limit(4).splitToList(text);
        Long created = parts.size() == 4 ? Longs.tryParse(parts.get(1)) : null;
        Long offset = parts.size() == 4 ? Longs.tryParse(parts.get(2)) : null;
        return created == null || offset == null
                ? Optional.empty()
                : Optional.of(new Checkpoint(parts.get(0), new BinlogPosition(parts.get(3), offset), created));
    }

    public String text() {
        return server + " " + fileCreated + " " + position.offset() + " " + position.file();
    }

    /** Both checkpoints must be of the same server. */
    public boolean isBefore(Checkpoint other) {
        return position.isBefore(other.position);
    }

    /** Without its file's creation time, a checkpoint could match a binlog that was reset, so it is not stored. */
    boolean hasFileTime() {
        return fileCreated != 0;
    }

    boolean isSamePlaceAs(Checkpoint streamed) {
        return hasFileTime() ? equals(streamed) : server.equals(streamed.server) && position.equals(streamed.position);
    }
}
