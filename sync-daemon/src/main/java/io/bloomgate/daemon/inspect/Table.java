package io.bloomgate.daemon.inspect;

import io.bloomgate.daemon.config.TableName;
import java.util.List;

/**
 * One of a filter's tables.
 *
 * @param ignored the places in a row, from zero, of the columns whose changes evict nothing
 */
public record Table(TableName name, int columns, KeyColumn key, List<Integer> ignored, List<Cascade> cascades) {}
