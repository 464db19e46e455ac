package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.Map;
import org.springframework.jdbc.core.JdbcTemplate;

/** The Spring application's one service. Each {@link SpringContender} overrides its methods to annotate them. */
abstract class PostService {
    private final JdbcTemplate jdbc;
    private final String select;
    private final String update;

    PostService(JdbcTemplate jdbc, SpringContender contender) {
        this.jdbc = jdbc;
        select = "SELECT author FROM " + contender.table + " WHERE id = ?";
        update = "UPDATE " + contender.table + " SET author = author + 1 WHERE id = ?";
    }

    public Post find(long id) {
        return new Post(id, version(id));
    }

    public Map<Long, Post> findAllById(Collection<Long> ids) {
        return PostTable.loadAll(jdbc, ids);
    }

    /** Returns the version that it wrote. */
    public int edit(long id) {
        jdbc.update(update, id);
        return version(id);
    }

    /** The author goes up by one with each edit, and so is the row's version. */
    private int version(long id) {
        return requireNonNull(jdbc.queryForObject(select, Integer.class, id));
    }
}
