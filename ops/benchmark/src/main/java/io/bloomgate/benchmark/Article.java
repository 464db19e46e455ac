package io.bloomgate.benchmark;

import java.util.ArrayList;
import java.util.List;

/** An entity with a collection. It is mutable, so each caller must get a copy of its own. */
public final class Article {
    private static final int COMMENTS = 10;

    /** One of its children. */
    public static final class Comment {
        public long id;
        public String text = "";
    }

    public long id;
    public String title = "";
    public List<Comment> comments = new ArrayList<>();

    static Article of(Post post) {
        Article article = new Article();
        article.id = post.id();
        article.title = post.title();
        for (int nth = 0; nth < COMMENTS; nth++) {
            Comment comment = new Comment();
            comment.id = post.id() + nth;
            comment.text = "The comment with the number " + comment.id;
            article.comments.add(comment);
        }
        return article;
    }

    boolean isWhole(long expectedId) {
        return id == expectedId && comments.size() == COMMENTS;
    }
}
