package io.bloomgate.daemon.operate.check;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import io.bloomgate.daemon.config.TableName;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * Finds the routes along foreign keys from one table to those that its rows' values may be made from.
 *
 * <p>A route goes on to any parent. It goes on to a child only until it has been to a parent, since a post's page does
 * not show all else that its author owns. A link table, such as the one between that author and the roles, is always
 * crossed, and no route ends in it. Each other table is left only by the shortest route to it.
 */
final class ForeignKeyRoutes {
    /** One foreign key, followed in one direction. */
    record Hop(TableName from, List<String> fromColumns, TableName to, List<String> toColumns, boolean isToParent) {
        Hop reversed() {
            return new Hop(to, toColumns, from, fromColumns, !isToParent);
        }
    }

    private final SetMultimap<TableName, Hop> hopsFrom = LinkedHashMultimap.create();

    ForeignKeyRoutes(List<Hop> foreignKeys) {
        foreignKeys.forEach(key -> hopsFrom.put(key.from(), key));
        foreignKeys.forEach(key -> hopsFrom.put(key.to(), key.reversed()));
    }

    /** The shortest come first. */
    List<List<Hop>> from(TableName start) {
        List<List<Hop>> found = new ArrayList<>();
        Set<TableName> reached = new HashSet<>(Set.of(start));
        Deque<List<Hop>> open = new ArrayDeque<>(List.of(List.of()));
        while (!open.isEmpty()) {
            List<Hop> route = open.remove();
            TableName end =
                    route.isEmpty() ? start : route.get(route.size() - 1).to();
            List<Hop> onward = hopsFrom.get(end).stream()
                    .filter(hop -> mayFollow(route, hop, reached))
                    .toList();
            for (Hop hop : onward) {
                List<Hop> longer =
                        ImmutableList.<Hop>builder().addAll(route).add(hop).build();
                if (reached.add(hop.to()) || isLink(hop.to())) {
                    open.add(longer);
                }
                if (!isLink(hop.to())) {
                    found.add(longer);
                }
            }
        }
        return found;
    }

    private boolean mayFollow(List<Hop> route, Hop hop, Set<TableName> reached) {
        if (route.contains(hop.reversed())) {
            return false;
        }
        if (route.isEmpty()) {
            return true;
        }
        if (hop.isToParent()) {
            // Far from the start, a table such as the tenant's would end every other route.
            return route.size() == 1
                    || isLink(hop.from())
                    || hop.from().equals(hop.to())
                    || !reached.contains(hop.to());
        }
        return !reached.contains(hop.to())
                && (isLink(hop.to()) || route.stream().noneMatch(Hop::isToParent));
    }

    /** A link table has two foreign keys, and none refers to it. */
    private boolean isLink(TableName table) {
        return hopsFrom.get(table).size() == 2 && hopsFrom.get(table).stream().allMatch(Hop::isToParent);
    }
}
