package com.example;

import org.springframework.cache.annotation.Cacheable;
import org.springframework.stereotype.Service;

@Service
public class Titles {
    private final PostMapper posts;
    private final HeadlineMapper headlines;

    Titles(PostMapper posts, HeadlineMapper headlines) {
        this.posts = posts;
        this.headlines = headlines;
    }

    @Cacheable("titles")
    public String title(long id, boolean isHeadline) {
        return isHeadline ? headlines.title(id) : posts.select(id).getTitle();
    }
}
