package io.bloomgate.e2e.spring;

import java.io.Serializable;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.springframework.cache.annotation.CacheEvict;
import org.springframework.cache.annotation.CachePut;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.transaction.annotation.EnableTransactionManagement;
import org.springframework.transaction.annotation.Transactional;

/** An application that is right on any of Spring's caches. Only "items" and "stock" have a table behind them. */
@EnableCaching
@EnableTransactionManagement
class Shop {
    record Item(long id, String title) implements Serializable {}

    record Code(String digits) implements Serializable {}

    record UserId(long value) implements Serializable {
        @Override
        public String toString() {
            return String.valueOf(value);
        }
    }

    enum Colour {
        RED
    }

    static class Hidden extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    private final JdbcTemplate jdbc;

    Shop(DataSource pool) {
        jdbc = new JdbcTemplate(pool);
    }

    @Cacheable("items")
    public Optional<Item> item(long id) {
        return query(id);
    }

    @Cacheable("stock")
    public Item unfiltered(long id) {
        return query(id).orElse(null);
    }

    @CachePut(
            cacheNames = {"items", "stock"},
            key = "#id")
    @Transactional
    public Item save(long id, String title) {
        jdbc.update("REPLACE INTO items VALUES (?, ?)", id, title);
        return new Item(id, title);
    }

    @CacheEvict({"items", "stock"})
    @Transactional
    public void delete(long id) {
        jdbc.update("DELETE FROM items WHERE id = ?", id);
    }

    @CacheEvict(
            cacheNames = {"items", "stock"},
            allEntries = true)
    public void shout() {
        jdbc.update("UPDATE items SET title = UPPER(title)");
    }

    private Optional<Item> query(long id) {
        Optional<String> title = jdbc.queryForList("SELECT title FROM items WHERE id = ?", String.class, id).stream()
                .findFirst();
        if (title.equals(Optional.of("hidden"))) {
            throw new Hidden();
        }
        return title.map(found -> new Item(id, found));
    }

    @CachePut(cacheNames = "codes", key = "#phone")
    public Code issue(String phone, String digits) {
        return new Code(digits);
    }

    @Cacheable(cacheNames = "codes", unless = "#result == null")
    public Code issued(String phone) {
        return null;
    }

    @CachePut(cacheNames = "codes", key = "#phone")
    public CompletableFuture<Code> issueLater(String phone, CompletableFuture<String> digits) {
        return digits.thenApply(Code::new);
    }

    @Cacheable(cacheNames = "codes", unless = "#result == null")
    public CompletableFuture<Code> issuedLater(String phone) {
        return CompletableFuture.completedFuture(null);
    }

    @Cacheable("codes")
    @Transactional
    public String textOrFail(String phone) {
        throw new Hidden();
    }

    @Cacheable("codes")
    public CompletableFuture<Integer> attempts(String phone) {
        return CompletableFuture.completedFuture(0);
    }

    @CacheEvict(cacheNames = "codes", beforeInvocation = true)
    public void withdrawAndFail(String phone) {
        throw new Hidden();
    }

    @Cacheable(cacheNames = "memo", key = "#key")
    public String memo(Object key, String value) {
        return value;
    }

    @CacheEvict("memo")
    public void forget(Object key) {}
}
