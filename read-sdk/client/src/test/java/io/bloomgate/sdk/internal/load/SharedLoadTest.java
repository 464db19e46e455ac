package io.bloomgate.sdk.internal.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.format.Script;
import io.bloomgate.sdk.CacheStats;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.read.ManualReader;
import io.bloomgate.sdk.internal.read.ReadPath;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a call may take from a load that was under way before it began. */
class SharedLoadTest {
    private static final long ID = 42;

    private final ManualReader reader = new ManualReader();
    private final ReadPath cache = reader.cache("pages", Duration.ZERO);
    private final CompletableFuture<Optional<Value>> slowLoad = new CompletableFuture<>();

    @BeforeEach
    void insert() {
        reader.addToFilter(ID);
    }

    @Test
    void aLoadThatHasNoLeaseIsNotSharedAcrossAnInvalidation() {
        reader.failNext(Script.ACQUIRE);
        reader.get(cache, ID, route -> slowLoad);

        CompletableFuture<Optional<String>> afterCommit = invalidateAndGet();
        slowLoad.complete(reader.row("old"));

        assertThat(reader.await(afterCommit)).contains("new");
    }

    @Test
    void norIsALoadWhoseWriteBackGetsNoReply() {
        reader.get(cache, ID, route -> slowLoad);

        CompletableFuture<Optional<String>> afterCommit = invalidateAndGet();
        reader.failNext(Script.STORE);
        slowLoad.complete(reader.row("old"));

        assertThat(reader.await(afterCommit)).contains("new");
    }

    @Test
    void norIsALoadThatWasWrittenBackJustBefore() {
        CompletableFuture<?> stored = reader.delayNextReply(Script.STORE);
        reader.get(cache, ID, loading("old"));

        CompletableFuture<Optional<String>> afterCommit = invalidateAndGet();
        stored.complete(null);

        assertThat(reader.await(afterCommit)).contains("new");
    }

    @Test
    void norIsAValueThatAnotherProcessHadStored() {
        CompletableFuture<?> missed = reader.delayNextReply(Script.READ);
        reader.get(cache, ID, loading("unused"));
        reader.await(reader.get(reader.cache("pages", Duration.ZERO), ID, loading("old")));
        CompletableFuture<?> secondLook = reader.delayNextReply(Script.ACQUIRE);
        missed.complete(null);

        CompletableFuture<Optional<String>> afterCommit = invalidateAndGet();
        secondLook.complete(null);

        assertThat(reader.await(afterCommit)).contains("new");
    }

    @Test
    void lateCallersShareALoadWhoseLeaseHeld() {
        reader.get(cache, ID, route -> slowLoad);
        List<CompletableFuture<Optional<String>>> late = lateCalls();

        slowLoad.complete(reader.row("first"));

        assertThat(late).allSatisfy(call -> assertThat(reader.await(call)).contains("first"));
        assertThat(reader.stats.count(CacheStats.Event.LOAD)).isEqualTo(1);
    }

    @Test
    void lateCallersOfALoadWithNoLeaseShareOneMore() {
        reader.failNext(Script.ACQUIRE);
        reader.get(cache, ID, route -> slowLoad);
        List<CompletableFuture<Optional<String>>> late = lateCalls();

        slowLoad.complete(reader.row("first"));

        assertThat(late).allSatisfy(call -> assertThat(reader.await(call)).contains("second"));
        assertThat(reader.stats.count(CacheStats.Event.LOAD)).isEqualTo(2);
    }

    private List<CompletableFuture<Optional<String>>> lateCalls() {
        return Stream.generate(() -> reader.get(cache, ID, loading("second")))
                .limit(10)
                .toList();
    }

    private CompletableFuture<Optional<String>> invalidateAndGet() {
        reader.await(cache.entries().invalidate(ManualReader.key(ID)));
        return reader.get(cache, ID, loading("new"));
    }

    private LoadTask loading(String text) {
        return route -> CompletableFuture.completedFuture(reader.row(text));
    }
}
