package com.example;

import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Requests that call a cached method while one of MyBatis's own caches holds its row. */
@RestController
@RequestMapping("/sessions")
class SessionController {
    private final PostMapper posts;
    private final HeadlineMapper headlines;
    private final Titles titles;

    SessionController(PostMapper posts, HeadlineMapper headlines, Titles titles) {
        this.posts = posts;
        this.headlines = headlines;
        this.titles = titles;
    }

    @GetMapping("/title/{id}")
    public String title(@PathVariable long id) {
        return titles.title(id, false);
    }

    @GetMapping("/preview/{id}")
    @Transactional(readOnly = true)
    public String preview(@PathVariable long id) {
        posts.select(id).setTitle("never saved");
        return titles.title(id, false);
    }

    @GetMapping("/second-level/{id}")
    public String uncachedHeadline(@PathVariable long id) {
        return headlines.title(id);
    }

    @GetMapping("/headline/{id}")
    public String headline(@PathVariable long id) {
        return titles.title(id, true);
    }
}
