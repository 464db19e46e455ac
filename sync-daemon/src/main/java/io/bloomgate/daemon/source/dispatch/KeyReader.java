package io.bloomgate.daemon.source.dispatch;

import com.google.common.base.CharMatcher;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.KeysSinceScan;
import io.bloomgate.daemon.source.binlog.Row;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.keys.UnusableKeyException;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.TableSchema;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Gives one filter the keys in one event's rows. */
final class KeyReader implements RowEvent.Reader {
    private final Subscription subscription;
    private final FilterSchema inspection;
    private final TableSchema table;
    private final List<int[]> places;
    private final boolean isInPlace;

    /**
     * @param places each element has one cell index for every column of the key
     * @param isInPlace true if the columns are where the inspection found them, so that {@code places} has one element.
     *     After DDL has moved them, it has every choice of cells that could be the key.
     */
    KeyReader(
            Subscription subscription,
            FilterSchema inspection,
            TableSchema table,
            List<int[]> places,
            boolean isInPlace) {
        this.subscription = subscription;
        this.inspection = inspection;
        this.table = table;
        this.places = places;
        this.isInPlace = isInPlace;
    }

    boolean comparesAllCells() {
        return isInPlace && !table.ignored().isEmpty();
    }

    /** Sets the bit of each cell that this reads, so that the decoder keeps it even if it is large. */
    void markPlaces(BitSet read) {
        places.forEach(choice -> IntStream.of(choice).forEach(read::set));
    }

    @Override
    public void read(@Nullable Row before, @Nullable Row after) {
        if (before != null && after != null && comparesAllCells() && after.differsOnlyIn(table.ignored(), before)) {
            return;
        }
        try {
            for (int[] choice : places) {
                // Most updates keep the key, which then need not be decoded twice.
                boolean isKept = before != null && after != null && after.isSameIn(choice, before);
                read(
                        before == null ? null : table.key().fromStream(before, choice),
                        after == null || isKept ? null : table.key().fromStream(after, choice));
            }
        } catch (UnusableKeyException e) {
            subscription.miss("a key of " + table.name() + " could not be read. "
                    + CharMatcher.is('.').trimTrailingFrom(String.valueOf(e.getMessage())));
        }
    }

    private void read(byte @Nullable [] before, byte @Nullable [] after) {
        if (before != null) {
            subscription.touch(ChangedKey.known(inspection.hash(table, before)));
        }
        if (after != null && !Arrays.equals(before, after)) {
            subscription.touch(new ChangedKey(
                    inspection.hash(table, after),
                    true,
                    isInPlace ? new KeysSinceScan.Row(table.name(), after) : null));
        }
    }
}
