package io.bloomgate.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.bloomgate.spring.MissingSamples.Sample;
import java.text.MessageFormat;
import java.time.LocalDate;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.springframework.core.convert.ConversionException;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

class MissingSamplesTest {
    record Envelope(int code, long id, String message, long time) {}

    /** As some frameworks write an envelope. */
    public static class Result extends HashMap<String, Object> {
        private static final long serialVersionUID = 1L;
    }

    @Test
    void onlyWhatDiffersAsTheKeysDoBecomesTheWantedKey() throws Exception {
        long now = System.currentTimeMillis();
        MissingSamples samples = learned(
                key -> new Envelope(
                        404,
                        Long.parseLong(key.get(0)),
                        "gone",
                        now + key.get(0).length()),
                "404",
                "7");

        assertThat(samples.answerFor(List.of("12"))).isEqualTo(new Envelope(404, 12, "gone", now + 1));
    }

    @Test
    void aMapKeepsItsClass() throws Exception {
        MissingSamples samples = learned(
                key -> {
                    Result result = new Result();
                    result.putAll(Map.of("code", 404, "msg", "No user " + key.get(0)));
                    return result;
                },
                "ann",
                "bob");

        assertThat(samples.answerFor(List.of("eve")))
                .isInstanceOf(Result.class)
                .isEqualTo(Map.of("code", 404, "msg", "No user eve"));
    }

    @Test
    void aKeyThatIsPrintedInAnotherWayIsNeverPassedOn() throws Exception {
        MissingSamples grouped = learned(
                key -> new NoSuchElementException(MessageFormat.format("No {0}", Long.valueOf(key.get(0)))),
                "1000",
                "2000");
        MissingSamples folded = learned(key -> "No " + key.get(0).strip().toLowerCase(Locale.ROOT), "ann", " ANN");
        MissingSamples hashed = learned(key -> key.get(0).hashCode(), "ann", "bob");

        assertThat((Throwable) grouped.answerFor(List.of("3000")))
                .isInstanceOf(NoSuchElementException.class)
                .hasMessage("Not found");
        assertThat(folded.answerFor(List.of("eve"))).isNull();
        assertThatThrownBy(() -> hashed.answerFor(List.of("eve"))).isInstanceOf(RuntimeException.class);
    }

    @Test
    void samplesOfOneTenantSayNothingOfAnother() throws Exception {
        Function<List<String>, Object> answer = key -> "No page " + key.get(1) + " in " + key.get(0);
        MissingSamples ofOne = learned(answer, "acme,x1", "acme,x2");

        assertThat(ofOne.answerFor(List.of("acme", "x3"))).isEqualTo("No page x3 in acme");
        assertThat(ofOne.answerFor(List.of("other", "x3"))).isNull();
        assertThat(ofOne.with(sample(answer, "third,x4")).answerFor(List.of("other", "x3")))
                .isEqualTo("No page x3 in other");
    }

    @Test
    void noOtherColumnAndNoSamplesDateTakesTheKeysPlace() throws Exception {
        assertThat(learned(key -> "No post " + key.get(1), "1,1", "2,2").answerFor(List.of("3", "9")))
                .isNull();
        assertThatThrownBy(() -> learned(key -> LocalDate.parse(key.get(0)).atStartOfDay(), "2020-01-01", "2020-01-02")
                        .answerFor(List.of("2021-05-05")))
                .isInstanceOf(ConversionException.class);
    }

    @Test
    void whatAHandlerWritesIntoOneExceptionReachesNoOther() throws Exception {
        ResponseStatusException thrown = new ResponseStatusException(HttpStatus.NOT_FOUND);
        thrown.getBody().setProperty("shop", "books");
        MissingSamples samples = learned(key -> thrown, "1", "2");
        ((ResponseStatusException) samples.answerFor(List.of("3"))).getBody().setProperty("path", "/items/3");

        assertThat(((ResponseStatusException) samples.answerFor(List.of("4")))
                        .getBody()
                        .getProperties())
                .containsOnlyKeys("shop");
    }

    private static MissingSamples learned(Function<List<String>, Object> answer, String first, String second) {
        Sample one = sample(answer, first);
        return new MissingSamples(one, one).with(sample(answer, second));
    }

    private static Sample sample(Function<List<String>, Object> answer, String key) {
        List<String> parts = List.of(key.split(","));
        return new Sample(parts, () -> answer.apply(parts), null);
    }
}
