package io.bloomgate.e2e.spring;

import com.baomidou.mybatisplus.extension.plugins.pagination.Page;
import com.github.pagehelper.PageHelper;
import io.bloomgate.e2e.spring.Shop.Item;
import jakarta.persistence.EntityNotFoundException;
import java.time.Instant;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.sql.DataSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.context.annotation.Bean;
import org.springframework.dao.EmptyResultDataAccessException;
import org.springframework.data.domain.PageImpl;
import org.springframework.data.domain.Pageable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.jdbc.core.namedparam.NamedParameterJdbcTemplate;
import org.springframework.orm.jpa.JpaObjectRetrievalFailureException;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.server.ResponseStatusException;
import reactor.core.publisher.Flux;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Cached methods over the table "items", in the many ways that teams write them. */
class Catalogue {
    /** The ids that each query was for, in all instances. */
    static final Queue<List<Long>> QUERIES = new ConcurrentLinkedQueue<>();

    private static final List<String> ON_FILTERS = List.of(
            "answers",
            "envelopes",
            "advised",
            "general",
            "dedicated",
            "rows",
            "validated",
            "prefixed",
            "published",
            "suspended",
            "whole",
            "kinds");

    /** A cache that ignores some table is not audited, so no other query comes between those that a test counts. */
    static Stream<String> properties() {
        Stream<String> ofEach = ON_FILTERS.stream()
                .flatMap(cache -> Stream.of(
                                "filter=" + (cache.matches("whole|kinds") ? cache : "items"),
                                "deadline=2m",
                                "ignore-tables=none")
                        .map(setting -> cache + "." + setting));
        Stream<String> others = Stream.of(
                "envelopes.missing-if=#result.code() == 404",
                "advised.not-found-exception=" + Refused.class.getName(),
                "general.not-found-exception=" + BusinessError.class.getName(),
                "dedicated.not-found-exception=" + ItemNotFound.class.getName(),
                "unfiltered-rows.deadline=2m",
                "unfiltered-rows.ignore-tables=none",
                "tokens.deadline=2m",
                "tokens.ignore-tables=*");
        return Stream.concat(ofEach, others).map(setting -> "bloomgate.caches." + setting);
    }

    enum Kind {
        BOOK,
        FILM
    }

    record Envelope<T>(int code, String message, long id, T data, Instant at) {}

    @ResponseStatus(HttpStatus.NOT_FOUND)
    static class Gone extends RuntimeException {
        private static final long serialVersionUID = 1L;

        Gone(long id) {
            super("No item " + id);
        }
    }

    /** Checked, with a name that says nothing, and with no constructor that Bloomgate could call. */
    static class Refused extends Exception {
        private static final long serialVersionUID = 1L;

        Refused(int code, long id) {
            super(code + ": " + id);
        }
    }

    /** One class for all of an application's errors. */
    static class BusinessError extends RuntimeException {
        private static final long serialVersionUID = 1L;

        BusinessError(String message) {
            this(message, null);
        }

        BusinessError(String message, Exception cause) {
            super(message, cause);
        }
    }

    static class ItemNotFound extends BusinessError {
        private static final long serialVersionUID = 1L;

        ItemNotFound(String message) {
            super(message);
        }

        ItemNotFound(String message, Exception cause) {
            super(message, cause);
        }
    }

    private final NamedParameterJdbcTemplate jdbc;

    Catalogue(DataSource pool) {
        jdbc = new NamedParameterJdbcTemplate(pool);
    }

    @Bean
    static Coroutines coroutines(DataSource pool) {
        Catalogue direct = new Catalogue(pool);
        return new Coroutines(
                id -> direct.query(List.of(id)).stream().map(Item::title).toList());
    }

    /** Its alias has no AS, as in many mappers. The daemon must still see that the filter covers it. */
    private List<Item> query(Collection<Long> ids) {
        QUERIES.add(List.copyOf(ids));
        return jdbc.query(
                "SELECT id, title name FROM items WHERE id IN (:ids)",
                Map.of("ids", ids),
                (row, number) -> new Item(row.getLong(1), row.getString(2)));
    }

    private Optional<Item> query(long id) {
        return query(List.of(id)).stream().findFirst();
    }

    @Cacheable("answers")
    public Item orStatus(long id) {
        return query(id).orElseThrow(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No item " + id));
    }

    @Cacheable("answers")
    public Item orMarked(long id) {
        return query(id).orElseThrow(() -> new Gone(id));
    }

    @Cacheable("answers")
    public Item orEmptyResult(long id) {
        return query(id).orElseThrow(() -> new EmptyResultDataAccessException("No Item with id " + id, 1));
    }

    @Cacheable("answers")
    public Item orJpa(long id) {
        return query(id)
                .orElseThrow(() -> new JpaObjectRetrievalFailureException(new EntityNotFoundException("Item#" + id)));
    }

    @Cacheable("answers")
    public Item orElseThrow(long id) {
        return query(id).orElseThrow();
    }

    @Cacheable("advised")
    public Item orRefused(long id) throws Refused {
        return query(id).orElseThrow(() -> new Refused(7, id));
    }

    @Cacheable(cacheNames = "general", key = "#id")
    public Item orBusinessError(long id, Exception cause) {
        return query(id).filter(item -> cause == null).orElseThrow(() -> new BusinessError("No item " + id, cause));
    }

    @Cacheable(cacheNames = "dedicated", key = "#id")
    public Item orGone(long id, Exception cause) {
        return query(id).filter(item -> cause == null).orElseThrow(() -> new ItemNotFound("Not found", cause));
    }

    @Cacheable("answers")
    public List<Integer> pageNumber(long id) {
        query(id);
        List<Integer> number = Stream.ofNullable(PageHelper.getLocalPage())
                .map(page -> page.getPageNum())
                .toList();
        PageHelper.clearPage();
        return number;
    }

    @Cacheable("answers")
    public ResponseEntity<Item> response(long id) {
        return ResponseEntity.of(query(id));
    }

    @Cacheable("answers")
    public ResponseEntity<Object> problem(long id) {
        return query(id)
                .map(ResponseEntity::<Object>ok)
                .orElseGet(() -> ResponseEntity.status(404)
                        .body(ProblemDetail.forStatusAndDetail(HttpStatus.NOT_FOUND, "No item " + id)));
    }

    @Cacheable("answers")
    public Page<Item> myBatisPage(long id, int number) {
        List<Item> items = query(List.of(id));
        return new Page<Item>(number, 10, items.size()).setRecords(items);
    }

    @Cacheable("answers")
    public org.springframework.data.domain.Page<Item> springPage(long id, Pageable page) {
        List<Item> items = query(List.of(id));
        return new PageImpl<>(items, page, items.size());
    }

    @Cacheable("envelopes")
    public Envelope<Item> envelope(long id) {
        return query(id)
                .map(item -> new Envelope<>(200, "OK", id, item, Instant.now()))
                .orElseGet(() -> new Envelope<>(404, "No item " + id, id, null, Instant.now()));
    }

    @Cacheable(cacheNames = "prefixed", key = "'item:' + #id")
    public Optional<Item> prefixed(long id) {
        return query(id);
    }

    @Cacheable(cacheNames = "prefixed", key = "'item:' + #ids")
    public List<Item> allPrefixed(List<Long> ids) {
        return query(ids);
    }

    @CacheEvict(
            cacheNames = {"prefixed", "memo"},
            key = "'item:' + #id")
    public void forgetPrefixed(long id) {}

    @Cacheable("whole")
    public List<Item> page(Pageable page) {
        return query(List.of(page.getPageNumber() + 1L));
    }

    @Cacheable(cacheNames = "whole", key = "'all'")
    public List<Item> all() {
        return query(List.of(1L, 2L, 3L));
    }

    @Cacheable(cacheNames = "whole", key = "#from + '_' + #to")
    public List<Item> both(long from, long to) {
        return query(List.of(from, to));
    }

    @Cacheable("kinds")
    public Optional<String> nameOf(Kind kind) {
        QUERIES.add(List.of());
        return jdbc
                .queryForList("SELECT name FROM kinds WHERE kind = :kind", Map.of("kind", kind.name()), String.class)
                .stream()
                .findFirst();
    }

    @Cacheable("rows")
    public Optional<Item> findById(long id) {
        return query(id);
    }

    @Cacheable("rows")
    public List<Item> findAllById(Collection<Long> ids) {
        return query(ids);
    }

    @Cacheable("rows")
    public Map<Long, Item> mapById(Set<Long> ids) {
        return query(ids).stream().collect(Collectors.toMap(Item::id, item -> item));
    }

    @Cacheable("rows")
    public Map<Long, Integer> counts(List<Long> ids) {
        List<Long> found = query(ids).stream().map(Item::id).toList();
        return ids.stream().collect(Collectors.toMap(id -> id, id -> found.contains(id) ? 1 : 0));
    }

    @Cacheable("rows")
    public List<Item> newestOf(List<Long> ids) {
        return query(ids).stream()
                .sorted(Comparator.comparing(Item::id).reversed())
                .toList();
    }

    @Cacheable("rows")
    public List<Item> allOrNone(List<Long> ids) {
        List<Item> items = query(ids);
        if (items.size() < ids.size()) {
            throw new Gone(0);
        }
        return items;
    }

    @Cacheable("rows")
    public List<Item> eachOf(List<Long> ids) {
        return ids.stream().flatMap(id -> query(id).stream()).toList();
    }

    @Cacheable("validated")
    public List<Item> validated(List<Long> ids) {
        List<Item> items = query(ids);
        if (items.size() < ids.size()) {
            throw new IllegalArgumentException("unknown id");
        }
        return items;
    }

    @Cacheable(cacheNames = "prefixed", key = "'item:' + #id + ':' + @environment.getProperty('test.url')")
    public Optional<Item> withBean(long id) {
        return query(id);
    }

    @Cacheable(cacheNames = "answers", key = "{#id, 'for a user'}")
    public Item forUser(long id, String user) {
        return query(id).orElseThrow(() -> new EntityNotFoundException("No item " + id + " for " + user));
    }

    @CacheEvict({"rows", "unfiltered-rows"})
    public void forgetAll(Collection<Long> ids) {}

    @Cacheable("unfiltered-rows")
    public Item getItem(long id) {
        return query(id).orElseThrow(() -> new Gone(id));
    }

    @Cacheable("unfiltered-rows")
    public List<Item> getItems(Long... ids) {
        return query(List.of(ids));
    }

    @Cacheable("unfiltered-rows")
    public List<Item> getOdd(List<Long> ids) {
        return query(ids).stream().filter(item -> item.id() % 2 == 1).toList();
    }

    @Cacheable("published")
    public Mono<Item> mono(long id) {
        return Mono.fromCallable(() -> query(id).orElse(null)).subscribeOn(Schedulers.boundedElastic());
    }

    @Cacheable("published")
    public Mono<Item> monoOrStatus(long id) {
        return mono(id).switchIfEmpty(
                        Mono.error(() -> new ResponseStatusException(HttpStatus.NOT_FOUND, "No item " + id)));
    }

    @Cacheable("published")
    public Flux<Item> flux(long id) {
        return mono(id).repeat(1);
    }

    @Cacheable(cacheNames = "tokens", key = "#key", unless = "#result == null")
    public Mono<String> code(String key, Mono<String> otherwise) {
        return otherwise;
    }

    @CachePut(cacheNames = "tokens", key = "#key")
    public Mono<String> putCode(String key, String code) {
        return Mono.just(code);
    }

    @CacheEvict("tokens")
    public Mono<Void> dropCode(String key) {
        return Mono.empty();
    }

    @CacheEvict(cacheNames = "tokens", beforeInvocation = true)
    public Mono<Void> dropCodeAndFail(String key) {
        return Mono.error(new Shop.Hidden());
    }
}
