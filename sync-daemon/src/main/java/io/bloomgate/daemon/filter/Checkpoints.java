package io.bloomgate.daemon.filter;

import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * A point from which all of a daemon's streams can resume: a checkpoint for each server, in the order of the settings.
 */
public record Checkpoints(List<Checkpoint> byServer) {
    public static Checkpoints of(Checkpoint... each) {
        return new Checkpoints(List.of(each));
    }

    public static Optional<Checkpoints> parse(String text) {
        List<Optional<Checkpoint>> each =
                Splitter.on('\n').splitToStream(text).map(Checkpoint::parse).toList();
        return each.stream().allMatch(Optional::isPresent)
                ? Optional.of(
                        new Checkpoints(each.stream().map(Optional::orElseThrow).toList()))
                : Optional.empty();
    }

    public String text() {
        return byServer.stream().map(Checkpoint::text).collect(Collectors.joining("\n"));
    }

    /** The identity of the server at each address. Only checkpoints with the same servers can be compared. */
    public List<String> servers() {
        return byServer.stream().map(Checkpoint::server).toList();
    }

    /** On each server, the earlier of the two. */
    public Checkpoints earlier(Checkpoints other) {
        return new Checkpoints(
                Streams.zip(byServer.stream(), other.byServer.stream(), (own, its) -> its.isBefore(own) ? its : own)
                        .toList());
    }
}
