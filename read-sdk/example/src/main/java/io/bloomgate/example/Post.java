package io.bloomgate.example;

import java.util.List;

/** All that a post's page shows, from three tables. */
public record Post(long id, String slug, String title, String author, List<String> comments) {
    /** Where a post is found: each author has slugs of their own. */
    public record Address(long authorId, String slug) {}

    /** A line in a list of posts. */
    public record Headline(long id, String title) {}
}
