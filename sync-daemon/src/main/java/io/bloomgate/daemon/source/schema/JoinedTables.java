package io.bloomgate.daemon.source.schema;

import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.source.server.ServerInfo;
import java.util.List;
import java.util.Map;

/**
 * The other tables that a filter's values are made from. Their names are {@linkplain ServerInfo#fold folded}.
 *
 * @param tables their definitions, each with an empty key
 */
public record JoinedTables(List<JoinStep> all, Map<TableName, TableSchema> tables) {
    public static final JoinedTables NONE = new JoinedTables(List.of(), Map.of());

    public int lookUps() {
        return all.stream().mapToInt(JoinStep::lookUps).max().orElse(0);
    }
}
