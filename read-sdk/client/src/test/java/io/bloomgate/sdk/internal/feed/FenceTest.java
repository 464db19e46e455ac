package io.bloomgate.sdk.internal.feed;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.RedisPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.ShortAnswer;
import io.bloomgate.format.Stamp;
import io.bloomgate.sdk.internal.runtime.ManualTimers;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

class FenceTest implements RedisPort {
    private static final long EPOCH = 7L << 32;
    private static final List<Stamp> STAMPS = Collections.nCopies(Layout.PARTITIONS, new Stamp(EPOCH, 1));

    private final ManualTimers timers = new ManualTimers();
    private final Fence fence = new Fence(
            new Layout("posts"),
            this,
            timers,
            new FencePacer(timers),
            new AtomicLong()::incrementAndGet,
            ofMillis(100));
    private final List<Long> nonces = new ArrayList<>();
    private final List<Boolean> tookShortAnswers = new ArrayList<>();
    private final List<Boolean> wereForValues = new ArrayList<>();
    private int reportsOfGivingUp;

    @Test
    void aSilentDaemonIsGivenUpAfterTheLeastWaitAndThenNotWaitedFor() {
        CompletableFuture<List<Stamp>> first = ask();
        timers.pass(ofMillis(99));
        assertThat(first).isNotDone();

        timers.pass(ofMillis(1));
        assertThat(first).isCompletedWithValue(Stamp.NONE_AT_ALL);
        assertThat(ask()).isCompletedWithValue(Stamp.NONE_AT_ALL);
        assertThat(reportsOfGivingUp).isOne();
    }

    @Test
    void aLostRequestIsRepeatedOnceTheDaemonIsHeard() {
        Fence patient = new Fence(
                new Layout("posts"),
                this,
                timers,
                new FencePacer(timers),
                new AtomicLong()::incrementAndGet,
                ofSeconds(60));
        CompletableFuture<List<Stamp>> stamps = patient.ask(Fence.Strength.VALUES, EPOCH, ofSeconds(60));
        timers.pass(ofSeconds(2));

        patient.onDaemonHeard(EPOCH);
        timers.pass(ofMillis(1));
        patient.onAnswer(new Message.Answer(STAMPS, List.of(2L)));

        assertThat(stamps).isCompletedWithValue(STAMPS);
    }

    @Test
    void oneLateAnswerTeachesTheDistanceHoweverRareTheAsksAre() {
        assertThat(answeredAfter(ofMillis(150))).isEqualTo(Stamp.NONE_AT_ALL);

        for (int nth = 0; nth < 5; nth++) {
            timers.pass(ofSeconds(60));
            assertThat(answeredAfter(ofMillis(150))).isEqualTo(STAMPS);
        }
    }

    @Test
    void theWaitShrinksAgainOnceAnswersAreQuick() {
        answeredAfter(ofSeconds(2));
        timers.pass(ofSeconds(20));
        answeredAfter(ofMillis(1));

        assertThat(answeredAfter(ofMillis(110))).isEqualTo(Stamp.NONE_AT_ALL);
    }

    @Test
    void aBusyDaemonIsWaitedForUntilItFallsSilent() {
        CompletableFuture<List<Stamp>> stamps = ask();
        stayBusy(ofSeconds(2));
        assertThat(stamps).isNotDone();

        timers.pass(ofMillis(100));
        assertThat(stamps).isCompletedWithValue(Stamp.NONE_AT_ALL);
    }

    @Test
    void aBusyDaemonIsNotWaitedForBeyondACallsLimitOrThreeSeconds() {
        CompletableFuture<List<Stamp>> hurried = fence.ask(Fence.Strength.KEYS, EPOCH, ofMillis(500));
        CompletableFuture<List<Stamp>> patient = ask();
        stayBusy(ofMillis(500));
        assertThat(hurried).isCompletedWithValue(Stamp.NONE_AT_ALL);
        assertThat(patient).isNotDone();

        stayBusy(ofMillis(2500));
        assertThat(patient).isCompletedWithValue(Stamp.NONE_AT_ALL);
    }

    @Test
    void anAnswerServesEarlierAsksAndNoLaterOne() {
        List<CompletableFuture<List<Stamp>>> asks = new ArrayList<>();
        for (int nth = 0; nth < 3; nth++) {
            asks.add(ask());
            timers.pass(ofMillis(10));
        }
        fence.onAnswer(new Message.Answer(STAMPS, List.of(nonces.get(1))));

        assertThat(asks.subList(0, 2)).allSatisfy(stamps -> assertThat(stamps).isCompletedWithValue(STAMPS));
        assertThat(asks.get(2)).isNotDone();
    }

    @Test
    void bothStrengthsGoOutTogetherAndAtMostEveryFiveMilliseconds() {
        ask();
        timers.pass(ofMillis(1));
        ask();
        askForValues();
        timers.pass(ofMillis(4));
        assertThat(nonces).hasSize(1);

        timers.pass(ofMillis(1));
        assertThat(wereForValues).containsExactly(false, false, true);
    }

    @Test
    void anAnswerForKeysConfirmsNoValue() {
        CompletableFuture<List<Stamp>> values = askForValues();
        timers.pass(ofMillis(10));

        assertThat(answeredAfter(ofMillis(10))).isEqualTo(STAMPS);
        assertThat(values).isNotDone();
        assertThat(fence.latest(Fence.Strength.VALUES, 0)).isNull();
    }

    @Test
    void aFenceForValuesThatFailsOrIsGivenUpCostsNoRejection() {
        askForValues();
        timers.pass(ofMillis(200));
        assertThat(askForValues()).isCompletedWithValue(Stamp.NONE_AT_ALL);
        CompletableFuture<List<Stamp>> keys = ask();
        timers.pass(ofMillis(10));
        fence.onAnswer(new Message.Answer(Stamp.NONE_AT_ALL, List.of(nonces.get(wereForValues.lastIndexOf(true)))));
        fence.onAnswer(new Message.Answer(STAMPS, List.of(nonces.get(wereForValues.lastIndexOf(false)))));

        assertThat(keys).isCompletedWithValue(STAMPS);
        assertThat(reportsOfGivingUp).isZero();
    }

    private CompletableFuture<List<Stamp>> askForValues() {
        return fence.ask(Fence.Strength.VALUES, EPOCH, ofSeconds(30));
    }

    private CompletableFuture<List<Stamp>> ask() {
        return fence.ask(Fence.Strength.KEYS, EPOCH, ofSeconds(30));
    }

    private List<Stamp> answeredAfter(Duration delay) {
        CompletableFuture<List<Stamp>> stamps = ask();
        timers.pass(delay);
        fence.onAnswer(new Message.Answer(STAMPS, List.of(Iterables.getLast(nonces))));
        return stamps.join();
    }

    @Test
    void aShortAnswerBuildsOnTheLastAndOneThatCannotIsAskedForAgain() {
        List<Stamp> second = new ArrayList<>(STAMPS);
        second.set(5, new Stamp(EPOCH, 2));
        List<Stamp> missed = new ArrayList<>(second);
        missed.set(6, new Stamp(EPOCH, 2));
        ask();
        timers.pass(ofMillis(6));
        fence.onAnswer(new Message.Answer(STAMPS, List.copyOf(nonces)));

        CompletableFuture<List<Stamp>> built = ask();
        timers.pass(ofMillis(6));
        fence.onShortAnswer(ShortAnswer.of(new Message.Answer(second, List.copyOf(nonces)), STAMPS));
        assertThat(built).isCompletedWithValue(second);

        CompletableFuture<List<Stamp>> afterGap = ask();
        timers.pass(ofMillis(60));
        fence.onShortAnswer(ShortAnswer.of(new Message.Answer(missed, List.copyOf(nonces)), missed));
        timers.pass(ofMillis(60));
        assertThat(afterGap).as("the two trips together outlast the least wait").isNotDone();
        fence.onAnswer(new Message.Answer(missed, List.of(Iterables.getLast(nonces))));

        assertThat(afterGap).isCompletedWithValue(missed);
        assertThat(tookShortAnswers).containsExactly(false, true, true, false);
    }

    private void stayBusy(Duration time) {
        for (long left = time.toMillis(); left > 0; left -= 25) {
            timers.pass(ofMillis(25));
            fence.onBusy(EPOCH);
        }
    }

    @Override
    public void publish(String channel, Message message) {
        if (message instanceof Message.Ask ask) {
            nonces.add(ask.nonce());
            wereForValues.add(ask.forValues());
            tookShortAnswers.add(ask.takesShortAnswer());
        } else {
            reportsOfGivingUp++;
        }
    }

    @Override
    public CompletableFuture<Reply> run(ScriptCall call) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void listen(String channel, Consumer<Message> listener) {}
}
