package io.bloomgate.daemon.operate;

import com.google.common.base.Splitter;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.publish.Storage;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Tables;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * When each table last changed, as Redis has it. A value that follows tables stays in Redis when one of them changes,
 * so only these times tell whether readers still serve it.
 *
 * @param leader the high half of the epochs of the daemon whose clock gives the times
 * @param byKind by the first half of the key of a kind of change
 */
record TableTimes(long leader, long ofAll, Map<Long, Long> byKind) {
    private static final int FIRST_CHANGE_IN_REPLY = 4;
    private static final int HEX_DIGITS_OF_HALF_A_KEY = 16;
    // The parts of a label's dependencies, in their order.
    private static final int SCOPE = 0;
    private static final int LEADER = 1;
    private static final int HEARD = 3;
    private static final int FIRST_KIND = 4;

    /** Reads them once Redis has every change that the stream has delivered. */
    static CompletableFuture<TableTimes> read(Publisher tables) {
        Storage storage = tables.storage();
        return tables.acknowledged()
                .thenCompose(written -> storage.redis()
                        .run(new ScriptCall(Script.CHANGES)
                                .key(storage.layout().state(Tables.PARTITION))
                                .key(storage.layout().unsettled(Tables.PARTITION))))
                .thenApply(TableTimes::of);
    }

    private static TableTimes of(Reply reply) {
        long ofAll = -1;
        Map<Long, Long> byKind = new HashMap<>();
        for (int at = FIRST_CHANGE_IN_REPLY; at < reply.parts().size(); at += 2) {
            long time = (long) Double.parseDouble(reply.text(at + 1));
            if (reply.text(at).equals("*")) {
                ofAll = time;
            } else {
                byKind.put(Long.parseUnsignedLong(reply.text(at), 0, HEX_DIGITS_OF_HALF_A_KEY, 16), time);
            }
        }
        Stamp stamp = reply.outcome().equals("ok") ? Stamp.parse(reply.text(1), reply.text(2)) : Stamp.NONE;
        return new TableTimes(stamp.epoch() >>> Integer.SIZE, ofAll, byKind);
    }

    /**
     * Says what has ended a value; empty if nothing has.
     *
     * @param dependencies as the value's label gives them
     * @param tables those that its cache is known to read, by which the changed one can be named
     */
    Optional<String> whatEnded(String dependencies, List<String> tables) {
        List<Long> parts = Splitter.on(',')
                .splitToStream(dependencies)
                .map(part -> Long.parseLong(part, Character.MAX_RADIX))
                .toList();
        long heard = parts.get(HEARD);
        if (parts.get(LEADER) != leader || ofAll > heard) {
            return Optional.of("another daemon has taken the lead, or all tables count as changed");
        }
        boolean followsEveryTable = parts.get(SCOPE) != 0;
        List<Long> changed = (followsEveryTable ? byKind.keySet() : parts.subList(FIRST_KIND, parts.size()))
                .stream().filter(kind -> byKind.getOrDefault(kind, -1L) > heard).toList();
        if (changed.isEmpty()) {
            return Optional.empty();
        }
        return Optional.of(tables.stream()
                        .filter(table -> changed.contains(Tables.key(table).first()))
                        .findFirst()
                        .orElse("a table that it follows")
                + " has changed");
    }
}
