package io.bloomgate.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.math.BigInteger;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Layout 1, frozen. The hashes come from a second implementation of Murmur3. A change here needs a new version. */
class GoldenVectorsTest {
    private static final HexFormat HEX = HexFormat.of();

    @ParameterizedTest
    @CsvSource({
        "0, 0000000000000000, 28df63b7cc57c3cbf2557dfcc4e8fe52, 60, 0, 46539 23581 623",
        "1, 0100000000000000, 004403b7fb05c44a3d8acdb4d36d9c06, 15, 0, 50250 4176 22102",
        "42, 2a00000000000000, b6acc39989d27df824b917fb96f22f80, 9, 3, 59384 20856 54520",
        "-1, ffffffffffffffff, a0e4b27a1abaed73692112c96b4a46af, 26, 3, 63859 33314 58577",
        "-9223372036854775808, 0000000000000080, 01159dfeb45932278bdef8b0ec4fe0b6, 34, 0, 26151 53469 16787",
        "9223372036854775807, ffffffffffffff7f, 6c76ebcbdad669d47dfb92c0a9003d9e, 31, 2, 15828 52082 24336",
        "9223372036854775808, 008000000000000000, 9798a53a3fb04455984dc46d069f1d7f, 38, 2, 12885 14292 15699",
        "18446744073709551615, 00ffffffffffffffff, 48370d10f9c255ba8efbdc401b1cce0f, 35, 1, 46010 46025 46040"
    })
    void aKeysBytesHashAndRoute(BigInteger key, String bytes, String hex, int partition, int segment, String bits) {
        Shape shape = new Shape(5, 64_000, 3);
        KeyHash hash = KeyHash.of(IntegerKey.encode(key));

        assertThat(HEX.formatHex(IntegerKey.encode(key))).isEqualTo(bytes);
        assertThat(IntegerKey.decode(HEX.parseHex(bytes))).isEqualTo(key);
        assertThat(hash.hex()).isEqualTo(hex);
        assertThat(hash.partition()).isEqualTo(partition);
        assertThat(shape.segment(hash)).isEqualTo(segment);
        assertThat(shape.bit(hash, 0) + " " + shape.bit(hash, 1) + " " + shape.bit(hash, 2))
                .isEqualTo(bits);
    }

    @Test
    void namesInRedis() {
        Layout posts = new Layout("posts");
        KeyHash key = KeyHash.of(IntegerKey.encode(42));

        assertThat(posts.state(9)).isEqualTo("bloomgate:{posts:9}:state");
        assertThat(posts.unsettled(9)).isEqualTo("bloomgate:{posts:9}:unsettled");
        assertThat(posts.segment(9, 3)).isEqualTo("bloomgate:{posts:9}:bits:3");
        assertThat(posts.staged(9, 255, 3)).isEqualTo("bloomgate:{posts:9}:staged:ff:3");
        assertThat(posts.row(key)).isEqualTo("bloomgate:{posts:9}:row:b6acc39989d27df824b917fb96f22f80");
        assertThat(posts.leader()).isEqualTo("bloomgate:{posts}:leader");
        assertThat(posts.owner()).isEqualTo("bloomgate:{posts}:owner");
        assertThat(posts.asks()).isEqualTo("bloomgate:{posts}:asks");
        assertThat(posts.feed()).isEqualTo("bloomgate:{posts}:feed");
        assertThat(new Layout("shop:prod:", "posts").state(7)).isEqualTo("shop:prod:{posts:7}:state");
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Layout("a{b}", "posts"))
                .withMessageContaining("key prefix");
        assertThat(Layout.plainRow(Layout.DEFAULT_PREFIX, "pages", key))
                .isEqualTo("bloomgate:cache:pages:b6acc39989d27df824b917fb96f22f80");
        assertThat(Script.READ.source()).contains("LAYOUT = '" + Layout.VERSION + "'");
    }

    @Test
    void anAnnouncement() {
        assertOnTheWire(new Message.Marked(3), "014d" + "03");
        assertOnTheWire(
                new Round(
                        1,
                        2,
                        true,
                        3,
                        4,
                        Map.of("p", new Round.Filter(Round.Outcome.PASSED, Map.of(5, new Stamp(10, 11))))),
                "014e" + "0000000000000001" + "0000000000000002" + "01" + "0000000000000003" + "0000000000000004"
                        + "0170" + "50" + "01" + "05" + "000000000000000a" + "000000000000000b");
        assertOnTheWire(new Message.Confirmed(1, 2), "014b" + "0000000000000001" + "0000000000000002");
        assertOnTheWire(new Message.Finished(1, 2), "0145" + "0000000000000001" + "0000000000000002");
    }

    @Test
    void anAskMayEndAfterItsEpoch() {
        assertThat(Message.decode(HexFormat.of().parseHex("0141" + "0000000000000001" + "fffffffffffffffe")))
                .contains(new Message.Ask(1, -2, false, false, 0));
    }

    @Test
    void anAsk() {
        assertOnTheWire(new Message.Busy(1), "0142" + "0000000000000001");
        assertOnTheWire(new Message.GaveUp(1), "0147" + "0000000000000001");
        assertOnTheWire(
                new Message.Ask(1, -2, false, false, 0), "0141" + "0000000000000001" + "fffffffffffffffe" + "0000");
        assertOnTheWire(
                new Message.Ask(1, -2, false, true, 200), "0141" + "0000000000000001" + "fffffffffffffffe" + "02c8");
        assertOnTheWire(
                new ShortAnswer(Map.of(5, new Stamp(10, 11)), 7, List.of(1L)),
                "0166" + "0000000000000007" + "0105" + "000000000000000a" + "000000000000000b" + "0000000000000001");
        assertOnTheWire(
                new Message.Ask(1, -2, true, false, 1), "0141" + "0000000000000001" + "fffffffffffffffe" + "0101");
        assertOnTheWire(
                new Message.Settled(1, 2, 3, 4, true, false),
                "0156" + "0000000000000001" + "0000000000000002" + "0000000000000003" + "0000000000000004" + "0100");
    }

    @Test
    void anAnswer() {
        assertOnTheWire(
                new Message.Answer(Collections.nCopies(64, new Stamp(10, 11)), List.of(1L, 2L)),
                "0146" + "000000000000000a000000000000000b".repeat(64) + "0000000000000001" + "0000000000000002");
    }

    @Test
    void aDriftReport() {
        assertOnTheWire(new Message.Drift(IntegerKey.encode(42)), "0144" + "2a00000000000000");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "01", "0141ff", "0146ff", "015a", "024100000000000000010000000000000001"})
    void aTruncatedOrUnknownMessageIsIgnored(String hex) {
        assertThat(Message.decode(HEX.parseHex(hex))).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "a:b", "a}b", "a b", "pöst"})
    void aNameThatCouldBreakAKeyApartIsRefused(String name) {
        assertThatIllegalArgumentException().isThrownBy(() -> new Layout(name)).withMessageContaining("filter name");
    }

    private static void assertOnTheWire(Message message, String hex) {
        assertThat(HEX.formatHex(message.encode())).isEqualTo(hex);
        assertThat(Message.decode(HEX.parseHex(hex)).orElseThrow())
                .usingRecursiveComparison()
                .isEqualTo(message);
    }
}
