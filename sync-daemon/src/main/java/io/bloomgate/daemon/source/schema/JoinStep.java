package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One join, as a step from the changed rows of a joined table towards the filter's keys. Table names are
 * {@linkplain ServerInfo#fold folded}.
 *
 * @param from the joined tables on this server, each with its columns in the join
 * @param to the tables on the other side, with their columns in the same order
 * @param onward the next step from those tables; null if they are the filter's own
 * @param keyAt for each column of the key, its index among the join's columns; null if the join's columns do not
 *     contain the whole key, so that it must be looked up
 */
public record JoinStep(
        Map<TableName, List<LinkColumn>> from,
        Map<TableName, List<LinkColumn>> to,
        @Nullable JoinStep onward,
        @Nullable List<Integer> keyAt) {
    /** Returns how many successive look-ups it can take to reach a key. */
    public int lookUps() {
        return keyAt != null ? 0 : 1 + (onward == null ? 0 : onward.lookUps());
    }
}
