package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The way from changed rows of a joined table to the rows that they are joined to, as one server has the tables. All
 * names are {@linkplain ServerInfo#fold folded}.
 *
 * @param from the joined tables, each with its columns
 * @param to the tables on the other side, with theirs in the same order
 * @param onward the join that leads on from those; null if they are the filter's own
 * @param keyAt if the columns hold the whole key, so that nothing need be looked up: where each of its columns is
 */
public record JoinStep(
        Map<TableName, List<LinkColumn>> from,
        Map<TableName, List<LinkColumn>> to,
        @Nullable JoinStep onward,
        @Nullable List<Integer> keyAt) {
    /** How many look-ups, one after another, it can take to come to a key. */
    public int lookUps() {
        return keyAt != null ? 0 : 1 + (onward == null ? 0 : onward.lookUps());
    }
}
