package com.example;

import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;

@Service
@Transactional(readOnly = true)
public class Posts {
    private final PostRepository posts;
    private final CommentRepository comments;

    Posts(PostRepository posts, CommentRepository comments) {
        this.posts = posts;
        this.comments = comments;
    }

    @Cacheable("post-pages")
    public Post find(long id) {
        if (id < 0) {
            throw new IllegalArgumentException("An id is not negative.");
        }
        return posts.findById(id).orElseThrow(NotFound::new);
    }

    @Cacheable("statistics")
    public long count() {
        return posts.count();
    }

    @Transactional
    public void retitle(long id, String title) {
        posts.findById(id).orElseThrow(NotFound::new).setTitle(title);
    }

    @Transactional
    public void comment(long id, String text) {
        comments.save(new Comment(posts.getReferenceById(id), text));
    }
}
