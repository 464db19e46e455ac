package io.bloomgate.sdk.internal.tables;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.sdk.internal.model.Key;
import io.bloomgate.sdk.internal.model.KeyEncoder;
import java.math.BigDecimal;
import java.sql.Date;
import java.time.LocalDate;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class KeysOfLoadTest {
    private static final String BY_ID = "SELECT a FROM t WHERE id = ?";
    private static final List<Integer> FIRST = List.of(0);

    record Line(long tenant, long id) {}

    private static KeysOfLoad loading(Object... keys) {
        KeyEncoder encoder = KeyEncoder.of(keys[0].getClass());
        return new KeysOfLoad(
                encoder.forms(),
                Stream.of(keys).map(key -> Key.of(encoder.encode(key))).toList());
    }

    private static KeysOfLoad.Run run(String sql, Object... parameters) {
        return new KeysOfLoad.Run(StatementShape.of(sql).orElseThrow().slots(), Arrays.asList(parameters));
    }

    @Test
    void aNumberIsTheKeyInAnyType() {
        assertThat(List.<Object>of(42L, 42, (byte) 42, "42", new BigDecimal(42)))
                .allMatch(id -> loading(42L).areIn(run(BY_ID, id), FIRST));
        assertThat(Arrays.<Object>asList(43L, 42.5, "42x", null))
                .noneMatch(id -> loading(42L).areIn(run(BY_ID, id), FIRST));
        assertThat(loading(42L).areIn(run(BY_ID), FIRST)).isFalse();
    }

    @Test
    void literalsCountAmongTheSlots() {
        KeysOfLoad.Run run = run("SELECT 7 FROM t WHERE kind IN (?, ?) AND id = 42 AND b = ?", 1, 2, 42);
        assertThat(Stream.of(0, 1, 2, 3, 4).filter(slot -> loading(42L).areIn(run, List.of(slot))))
                .containsExactly(2, 3);
    }

    @Test
    void textIsNotFoundByANumberWhichWouldAlsoMatchOtherSpellings() {
        assertThat(loading("42").areIn(run(BY_ID, "42"), FIRST)).isTrue();
        assertThat(loading("42").areIn(run(BY_ID, 42), FIRST)).isFalse();
    }

    @Test
    void uuidsAndDatesAreKnownAsDriversTakeThem() {
        UUID id = UUID.fromString("00112233-4455-6677-8899-aabbccddeeff");
        byte[] bytes = HexFormat.of().parseHex(id.toString().replace("-", ""));
        assertThat(List.<Object>of(id, id.toString(), bytes))
                .allMatch(given -> loading(id).areIn(run(BY_ID, given), FIRST));
        assertThat(loading(LocalDate.of(2026, 12, 31)).areIn(run(BY_ID, Date.valueOf("2026-12-31")), FIRST))
                .isTrue();
    }

    @Test
    void partsInAnotherOrderAreNotTheKey() {
        String sql = "SELECT a FROM t WHERE tenant = ? AND id = ?";
        assertThat(loading(new Line(1, 2)).areIn(run(sql, 1, 2), List.of(0, 1))).isTrue();
        assertThat(loading(new Line(1, 2)).areIn(run(sql, 2, 1), List.of(0, 1))).isFalse();
        assertThat(loading(new Line(1, 2)).areIn(run(sql, 1, 2), FIRST)).isFalse();
    }

    @Test
    void aListMustHoldExactlyTheKeysOfItsBatch() {
        KeysOfLoad.Run run = run("SELECT a FROM t WHERE id IN (?, ?, ?, ?)", 1, 2, 3, 3);
        assertThat(loading(1L, 2L, 3L).areIn(run, FIRST)).isTrue();
        assertThat(loading(1L, 2L, 3L, 4L).areIn(run, FIRST)).isFalse();
        assertThat(loading(1L, 2L, 4L).areIn(run, FIRST)).isFalse();
    }
}
