package io.bloomgate.sdk.internal.tables;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import io.bloomgate.format.KeyForm;
import io.bloomgate.format.Tuple;
import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.Parameters;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The keys that one run of a loader is for. It tells whether a statement looks up these and no others. */
final class KeysOfLoad {
    /** A statement of the load, with its parameters. */
    record Run(List<List<StatementShape.Operand>> slots, List<@Nullable Object> parameters) {
        static final Run OF_NO_STATEMENT = new Run(List.of(), List.of());

        /** Empty if the statement has no such slot. */
        private List<@Nullable Object> valuesOf(int slot) {
            List<@Nullable Object> values = new ArrayList<>();
            if (slot >= 0 && slot < slots.size()) {
                slots.get(slot).forEach(operand -> values.add(operand.valueIn(parameters)));
            }
            return values;
        }
    }

    private final List<KeyForm> forms;
    private final Set<ByteBuffer> keys;

    KeysOfLoad(List<KeyForm> forms, Collection<Key> keys) {
        this.forms = forms;
        this.keys = keys.stream().map(key -> ByteBuffer.wrap(key.value())).collect(Collectors.toSet());
    }

    boolean areOnly(Key key) {
        return keys.equals(Set.of(ByteBuffer.wrap(key.value())));
    }

    /**
     * True if these slots, one for each of the key's parts, hold exactly these keys; or if there are none. A read of
     * only some of a batch's keys may be for the value of another, as of a post for its reply.
     */
    boolean areIn(Run run, List<Integer> slots) {
        if (slots.isEmpty() || slots.size() != forms.size()) {
            return slots.isEmpty();
        }
        List<List<byte[]>> parts = new ArrayList<>();
        long combinations = 1;
        for (int nth = 0; nth < slots.size(); nth++) {
            List<byte[]> values = new ArrayList<>();
            for (Object value : run.valuesOf(slots.get(nth))) {
                byte[] part = Parameters.asKeyPart(forms.get(nth), value);
                if (part == null) {
                    return false;
                }
                values.add(part);
            }
            parts.add(values);
            combinations *= values.size();
            // Hibernate pads a list with repeats, to at most twice its length.
            if (combinations == 0 || combinations > 2L * keys.size()) {
                return false;
            }
        }
        return Lists.cartesianProduct(parts).stream()
                .map(key -> ByteBuffer.wrap(Tuple.join(key)))
                .collect(Collectors.toSet())
                .equals(keys);
    }

    /**
     * Like {@link #areIn}, but a key may also begin with the text of those values, or have it after a prefix, as in a
     * Spring cache with no filter.
     */
    boolean seemToBeIn(Run run, List<Integer> slots) {
        String text = slots.stream()
                .flatMap(slot -> run.valuesOf(slot).stream())
                .map(String::valueOf)
                .collect(Collectors.joining(","));
        return areIn(run, slots)
                || keys.stream()
                        .map(key -> UTF_8.decode(key.duplicate()).toString())
                        .anyMatch(key -> (key + ",").startsWith(text + ",") || key.endsWith(":" + text));
    }
}
