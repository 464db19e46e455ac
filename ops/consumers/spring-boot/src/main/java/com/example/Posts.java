package com.example;

import java.time.LocalDate;
import java.util.Optional;
import org.springframework.cache.annotation.Cacheable;
import org.springframework.jdbc.core.DataClassRowMapper;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
public class Posts {
    public record Post(String title, LocalDate published) {}

    private final JdbcTemplate jdbc;

    Posts(JdbcTemplate jdbc) {
        this.jdbc = jdbc;
    }

    @Cacheable(cacheNames = "post-pages", sync = true)
    @Transactional(readOnly = true)
    public Optional<Post> find(long id) {
        if (id < 0) {
            throw new IllegalArgumentException("An id is not negative.");
        }
        return jdbc
                .query("SELECT title, published FROM posts WHERE id = ?", new DataClassRowMapper<>(Post.class), id)
                .stream()
                .findFirst();
    }
}
