package io.bloomgate.e2e.spring;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import com.baomidou.mybatisplus.core.metadata.IPage;
import com.github.pagehelper.PageHelper;
import com.google.common.collect.Lists;
import io.bloomgate.e2e.spring.Catalogue.Envelope;
import io.bloomgate.e2e.spring.Shop.Item;
import io.bloomgate.sdk.Bloomgate;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Rig;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.boot.ApplicationContextFactory;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.boot.web.reactive.context.GenericReactiveWebApplicationContext;
import org.springframework.cache.CacheManager;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.PageRequest;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.mock.http.server.reactive.MockServerHttpRequest;
import org.springframework.mock.web.MockHttpServletRequest;
import org.springframework.mock.web.server.MockServerWebExchange;
import org.springframework.transaction.reactive.TransactionContextManager;
import org.springframework.web.ErrorResponse;
import org.springframework.web.context.request.RequestContextHolder;
import org.springframework.web.context.request.ServletRequestAttributes;
import org.springframework.web.server.WebFilter;
import org.springframework.web.server.WebFilterChain;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.publisher.Sinks;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** The part of {@link ConformanceIT} in which the {@link Catalogue} answers as with no cache, with fewer queries. */
abstract class CatalogueScenarios {
    private static final AtomicLong MISSING = new AtomicLong(1_000_000);
    private static final int FLOOD = 40;

    private final Rig rig = ConformanceIT.rig();
    private final ApplicationContext cached = ConformanceIT.instance(ConformanceIT.Provider.BLOOMGATE, 0);
    private final ApplicationContext uncached = ConformanceIT.instance(ConformanceIT.Provider.NO_CACHE, 0);
    private final Catalogue catalogue = cached.getBean(Catalogue.class);

    interface Finder {
        Object find(ApplicationContext application, long id) throws Exception;
    }

    interface OfCatalogue {
        Object find(Catalogue catalogue, long id) throws Exception;
    }

    private static Arguments finder(String name, OfCatalogue finder) {
        return argumentSet(name, (Finder) (application, id) -> finder.find(application.getBean(Catalogue.class), id));
    }

    static Stream<Arguments> finders() {
        return Stream.of(
                finder("ResponseStatusException", Catalogue::orStatus),
                finder("@ResponseStatus", Catalogue::orMarked),
                finder("Spring Data's exception", Catalogue::orEmptyResult),
                finder("JPA's exception", Catalogue::orJpa),
                finder("Optional.orElseThrow", Catalogue::orElseThrow),
                finder("the exception that the log advises", Catalogue::orRefused),
                finder("ResponseEntity", Catalogue::response),
                finder("ProblemDetail", Catalogue::problem),
                finder("an envelope", Catalogue::envelope),
                finder("MyBatis-Plus's page", (shop, id) -> shop.myBatisPage(id, 1)),
                finder("Spring Data's page", (shop, id) -> shop.springPage(id, PageRequest.of(0, 5))),
                finder("a prefix", Catalogue::prefixed),
                finder("a list by id", (shop, id) -> shop.findAllById(List.of(id, -id))),
                finder("a map by id", (shop, id) -> shop.mapById(Set.of(id, -id))),
                finder("a map with a zero for each id", (shop, id) -> shop.counts(List.of(id))),
                finder("Mono", (shop, id) -> shop.mono(id).block()),
                finder("Mono.error", (shop, id) -> shop.monoOrStatus(id).block()),
                finder("Flux", (shop, id) -> shop.flux(id).collectList().block()),
                argumentSet("suspend", (Finder)
                        (application, id) -> coroutines(application).find(id)),
                argumentSet("Flow", (Finder)
                        (application, id) -> coroutines(application).each(id)));
    }

    private static CoroutineCalls coroutines(ApplicationContext application) {
        return new CoroutineCalls(application.getBean(Coroutines.class));
    }

    @BeforeEach
    void fill() {
        write("DELETE FROM items");
        write("INSERT INTO items VALUES (1, 'one'), (2, 'two'), (3, 'three')");
    }

    /** Waits for the daemon too, since a value that is loaded just after a change is kept only briefly. */
    private void write(String sql) {
        rig.write(sql);
        cached.getBean(Bloomgate.class).sync();
        cached.getBean(Bloomgate.class).announceWrite();
    }

    @ParameterizedTest
    @MethodSource("finders")
    void aRowIsCachedAndAMissingOneIsShielded(Finder finder) {
        awaitHits(() -> finder.find(cached, 1));
        write("UPDATE items SET title = 'edited' WHERE id = 1");
        assertThat(answerOf(() -> finder.find(cached, 1))).isEqualTo(answerOf(() -> finder.find(uncached, 1)));

        int shielded = 0;
        for (long id :
                LongStream.generate(MISSING::incrementAndGet).limit(FLOOD).toArray()) {
            Object expected = answerOf(() -> finder.find(uncached, id));
            if (queriesOf(() ->
                            assertThat(answerOf(() -> finder.find(cached, id))).isEqualTo(expected))
                    .isEmpty()) {
                shielded++;
            }
        }

        assertThat(shielded).isGreaterThan(FLOOD / 2);
        assertThat(cached.getBean(Bloomgate.class).health().doubtedCaches()).isEmpty();
    }

    @Test
    void aCachedNotFoundEndsWithTheCommitOfAnotherProgramsInsert() {
        for (int round = 0; round < 10; round++) {
            write("DELETE FROM items WHERE id = 2");
            awaitHits(() -> List.of(catalogue.response(2), catalogue.envelope(2)));
            rig.write("INSERT INTO items VALUES (2, 'again')");

            assertThat(catalogue.response(2).getBody()).isEqualTo(new Item(2, "again"));
            assertThat(catalogue.envelope(2).code()).isEqualTo(200);
        }
    }

    @Test
    void aDeclaredExceptionIsCachedOnlyIfItCanBeMadeAgainAndNoFailureLiesBehindIt() {
        write("DELETE FROM items WHERE id = 3");
        awaitHits(() -> catalogue.orGone(3, null));
        rig.awaitSettled("items", 1);
        assertThatThrownBy(() -> catalogue.orGone(1, new SQLException("killed")))
                .isInstanceOf(Catalogue.ItemNotFound.class);

        assertAsWithNoCache(shop -> shop.orGone(1, null));
        for (int round = 0; round < 2; round++) {
            assertAsWithNoCache(shop -> shop.orBusinessError(3, null));
        }
    }

    @Test
    void aPageThatTheCallerHasStartedReachesTheMethodAndNoOtherCall() {
        for (int number = 1; number <= 2; number++) {
            PageHelper.startPage(number, 10);
            assertThat(catalogue.pageNumber(1)).containsExactly(number);
        }

        assertThat(catalogue.pageNumber(1)).isEmpty();
    }

    @Test
    void aWebFluxRequestShowsItsAutocommitWritesOnceItHasAnswered() {
        try (ConfigurableApplicationContext reactive = new SpringApplicationBuilder(
                        Application.class, ShopDatabase.class)
                .web(WebApplicationType.REACTIVE)
                .contextFactory(ApplicationContextFactory.of(GenericReactiveWebApplicationContext::new))
                .properties(
                        "test.url=" + rig.database.jdbcUrl(),
                        "spring.data.redis.url=" + rig.redis().url())
                .run()) {
            JdbcTemplate jdbc = new JdbcTemplate(reactive.getBean(DataSource.class));
            for (int nth = 0; nth < 40; nth++) {
                String title = "edit " + nth;
                MockServerWebExchange exchange = MockServerWebExchange.from(MockServerHttpRequest.post("/"));
                WebFilterChain handler =
                        given -> Mono.fromCallable(() -> jdbc.update("UPDATE items SET title = ? WHERE id = 1", title))
                                .subscribeOn(Schedulers.single())
                                .then(Mono.defer(given.getResponse()::setComplete));
                reactive.getBean(WebFilter.class).filter(exchange, handler).block();

                assertThat(catalogue.findById(1)).contains(new Item(1, title));
            }
        }
    }

    @Test
    void anyKeyFitsAFilterWithNoColumn() {
        Function<Catalogue, Object> reads = shop -> List.of(
                shop.page(PageRequest.of(0, 1)),
                shop.page(PageRequest.of(1, 1)),
                shop.all(),
                shop.both(1, 2),
                shop.both(1, 3));
        awaitHits(() -> reads.apply(catalogue));
        assertAsWithNoCache(reads);

        write("UPDATE items SET title = UPPER(title)");
        assertAsWithNoCache(reads);
    }

    @Test
    void anEnumFitsAnEnumColumn() {
        Function<Catalogue, Object> reads =
                shop -> Stream.of(Catalogue.Kind.values()).map(shop::nameOf).toList();
        awaitHits(() -> reads.apply(catalogue));

        write("REPLACE INTO kinds VALUES ('BOOK', 'novels'), ('FILM', 'films')");
        assertAsWithNoCache(reads);
        awaitHits(() -> reads.apply(catalogue));
        write("UPDATE kinds SET name = 'shorts' WHERE kind = 'FILM'");
        assertThat(queriesOf(() -> catalogue.nameOf(Catalogue.Kind.BOOK))).isEmpty();
        assertThat(catalogue.nameOf(Catalogue.Kind.FILM)).contains("shorts");
    }

    @Test
    void aPrefixedKeyIsEvictedByItsRowAlone() {
        awaitHits(() -> List.of(catalogue.prefixed(1), catalogue.prefixed(2), catalogue.prefixed(3)));
        write("UPDATE items SET title = 'edited' WHERE id = 2");
        catalogue.forgetPrefixed(3);

        assertThat(queriesOf(() -> catalogue.allPrefixed(List.of(1L, 2L, 3L)))).containsExactly(List.of(2L, 3L));
    }

    @Test
    void aMethodForManyIdsSharesEntriesAndRunsOnceForThoseThatMiss() {
        awaitHits(() -> catalogue.findById(2));

        assertThat(queriesOf(() -> assertThat(catalogue.findAllById(List.of(3L, 2L, 1L)))
                        .map(Item::title)
                        .containsExactly("three", "two", "one")))
                .containsExactly(List.of(3L, 1L));
        awaitHits(() -> catalogue.findAllById(List.of(1L, 2L, 3L)));
        write("UPDATE items SET title = 'edited' WHERE id = 3");
        assertThat(queriesOf(() -> {
                    assertThat(catalogue.findById(1)).contains(new Item(1, "one"));
                    assertThat(catalogue.mapById(Set.of(1L, 3L)))
                            .containsEntry(3L, new Item(3, "edited"))
                            .hasSize(2);
                }))
                .containsExactly(List.of(3L));
        catalogue.forgetAll(List.of(1L, 2L));
        assertThat(queriesOf(() -> catalogue.findAllById(List.of(1L, 2L)))).containsExactly(List.of(1L, 2L));
    }

    @Test
    void withNoFilterOnlyAMethodWhoseNameSaysSoIsSplitAndItsAbsencesAreNoOtherMethodsNull() {
        awaitHits(() -> catalogue.getItem(2));

        assertThat(queriesOf(() -> catalogue.getItems(1L, 2L, 9L))).containsExactly(List.of(1L, 9L));
        assertThatThrownBy(() -> catalogue.getItem(9)).isInstanceOf(Catalogue.Gone.class);
        assertAsWithNoCache(shop -> shop.getOdd(List.of(1L, 2L, 3L)));
        catalogue.forgetAll(List.of(2L));
        assertThat(queriesOf(() -> catalogue.getItem(2))).hasSize(1);
        cached.getBean(CacheManager.class).getCache("unfiltered-rows").evict(List.of(1L, 2L));
        assertThat(queriesOf(() -> catalogue.getItems(1L, 2L))).containsExactly(List.of(1L, 2L));
    }

    @Test
    void aMethodThatDoesNotAnswerIdByIdIsFoundOut() {
        for (int round = 0; round < 2; round++) {
            assertAsWithNoCache(shop -> shop.newestOf(List.of(1L, 2L, 3L)));
        }
        write("DELETE FROM items WHERE id = 3");
        for (int round = 0; round < 2; round++) {
            assertAsWithNoCache(shop -> shop.allOrNone(List.of(1L, 3L)));
            assertAsWithNoCache(shop -> shop.allOrNone(List.of(1L, 2L)));
        }
    }

    @Test
    void repeatedIdsAndAMethodThatChecksItsIdsAnswerAsWithNoCache() {
        for (int round = 0; round < 2; round++) {
            assertAsWithNoCache(shop -> shop.eachOf(List.of(1L, 1L, 2L)));
            assertAsWithNoCache(shop -> shop.findAllById(List.of(1L, 1L, 2L)));
        }
        awaitHits(() -> catalogue.validated(List.of(1L)));
        for (int round = 0; round < 12; round++) {
            long missing = MISSING.incrementAndGet();
            assertAsWithNoCache(shop -> shop.validated(List.of(1L, missing)));
        }
        awaitHits(() -> catalogue.validated(List.of(1L, 2L)));
    }

    @Test
    void aKeyMayNameABean() {
        awaitHits(() -> catalogue.withBean(1));
        assertAsWithNoCache(shop -> shop.withBean(2));
    }

    @Test
    void noCallerGetsWhatAMessageSaysOfAnother() {
        for (String user : List.of("alice", "bob", "carol")) {
            MockHttpServletRequest request = new MockHttpServletRequest();
            request.setUserPrincipal(() -> user);
            RequestContextHolder.setRequestAttributes(new ServletRequestAttributes(request));
            try {
                for (int nth = 0; nth < 10; nth++) {
                    long id = MISSING.incrementAndGet();
                    assertThatThrownBy(() -> catalogue.forUser(id, user))
                            .message()
                            .isIn("No item " + id + " for " + user, "Not found");
                }
            } finally {
                RequestContextHolder.resetRequestAttributes();
            }
        }
    }

    @Test
    void callsForTheSameIdsInOtherOrdersDoNotDeadlock() {
        write("INSERT INTO items SELECT seq, 'many' FROM seq_101_to_160");
        List<Long> ids = LongStream.rangeClosed(101, 160).boxed().toList();
        List<CompletableFuture<List<Item>>> calls = IntStream.range(0, 8)
                .mapToObj(nth -> CompletableFuture.supplyAsync(
                        () -> ConformanceIT.instance(ConformanceIT.Provider.BLOOMGATE, nth % 2)
                                .getBean(Catalogue.class)
                                .findAllById(nth < 4 ? ids : Lists.reverse(ids)),
                        task -> new Thread(task).start()))
                .toList();

        assertThat(calls)
                .allSatisfy(call -> assertThat(call.join()).map(Item::id).containsExactlyInAnyOrderElementsOf(ids));
    }

    @Test
    void publishersPutAndEvictAsOnSpringDataRedis() {
        List<List<Object>> outcomes = new ArrayList<>();
        for (ConformanceIT.Provider provider :
                List.of(ConformanceIT.Provider.BLOOMGATE, ConformanceIT.Provider.SPRING_DATA_REDIS)) {
            Catalogue shop = ConformanceIT.instance(provider, 0).getBean(Catalogue.class);
            List<Object> answers = new ArrayList<>();
            List<Mono<?>> steps = List.of(
                    Mono.defer(() -> shop.putCode("reactive", "1234")),
                    Mono.defer(() -> shop.dropCode("reactive")),
                    Mono.defer(() -> shop.putCode("reactive", "5678")),
                    Mono.defer(() -> shop.dropCodeAndFail("reactive")));
            for (Mono<?> step : steps) {
                answers.add(answerOf(step::block));
                answers.add(answerOf(() -> shop.code("reactive", Mono.empty()).block()));
            }
            outcomes.add(answers);
        }

        assertThat(outcomes.get(0)).isEqualTo(outcomes.get(1)).contains("5678");
    }

    @Test
    void aSuspendingFunctionEvicts() {
        awaitHits(() -> coroutines(cached).find(1));
        coroutines(cached).forget(1);

        assertThat(queriesOf(() -> coroutines(cached).find(1))).hasSize(1);
    }

    @Test
    void noPublisherBlocksItsEventLoopWhileRedisIsSilent() {
        Scheduler loop = Schedulers.newSingle("loop");
        List<CompletableFuture<?>> calls;
        rig.redis().process().freeze();
        try {
            calls = Stream.<Callable<Mono<?>>>of(
                            () -> catalogue.mono(3),
                            () -> catalogue.mono(MISSING.incrementAndGet()),
                            () -> catalogue.code("silent", Mono.just("loaded")),
                            () -> catalogue.putCode("put", "1"),
                            () -> catalogue.dropCode("dropped"),
                            () -> catalogue.dropCodeAndFail("dropped").onErrorComplete())
                    .<CompletableFuture<?>>map(call -> Mono.fromCallable(call)
                            .flatMap(own -> own)
                            .subscribeOn(loop)
                            .toFuture())
                    .toList();
            CompletableFuture<?> later =
                    Mono.fromCallable(() -> "ran").subscribeOn(loop).toFuture();

            Patient.await("the loop runs a later task").until(later::isDone);
            assertThat(calls.subList(3, 6)).noneMatch(CompletableFuture::isDone);
        } finally {
            rig.redis().process().thaw();
        }
        calls.forEach(CompletableFuture::join);
        loop.dispose();
    }

    @Test
    void subscribersShareOneRunAndAReactiveTransactionStoresNothing() {
        Sinks.One<String> slow = Sinks.one();
        AtomicInteger runs = new AtomicInteger();
        Mono<String> counted = slow.asMono().doOnSubscribe(run -> runs.incrementAndGet());
        CompletableFuture<List<String>> all = Flux.range(0, 500)
                .flatMap(nth -> catalogue.code("stampede", counted), 500)
                .collectList()
                .toFuture();
        slow.tryEmitValue("shared").orThrow();

        assertThat(all.join()).hasSize(500).containsOnly("shared");
        assertThat(runs).hasValue(1);
        catalogue
                .code("in transaction", Mono.just("uncommitted"))
                .contextWrite(TransactionContextManager.createTransactionContext())
                .block();
        assertThat(catalogue.code("in transaction", Mono.just("committed")).block())
                .isEqualTo("committed");
    }

    private void assertAsWithNoCache(Function<Catalogue, Object> read) {
        assertThat(answerOf(() -> read.apply(catalogue)))
                .isEqualTo(answerOf(() -> read.apply(uncached.getBean(Catalogue.class))));
    }

    /** All that a caller can see of an answer, except its time. */
    private static Object answerOf(Callable<?> call) {
        try {
            Object answer = call.call();
            if (answer instanceof Envelope<?> envelope) {
                return Arrays.asList(envelope.code(), envelope.message(), envelope.id(), envelope.data());
            }
            if (answer instanceof IPage<?> page) {
                return List.of(page.getRecords(), page.getTotal(), page.getCurrent());
            }
            return answer instanceof Page<?> page ? List.of(page.getContent(), page.getPageable()) : answer;
        } catch (Exception e) {
            return Arrays.asList(
                    e.toString(),
                    String.valueOf(e.getCause()),
                    e instanceof ErrorResponse error ? error.getBody() : null);
        }
    }

    private static List<List<Long>> queriesOf(Runnable calls) {
        Catalogue.QUERIES.clear();
        calls.run();
        return List.copyOf(Catalogue.QUERIES);
    }

    private static void awaitHits(Callable<?> calls) {
        Patient.await("the calls make no query")
                .until(() -> queriesOf(() -> answerOf(calls)).isEmpty());
    }
}
