package com.example;

import jakarta.persistence.EntityManager;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RestController;

/** Requests that use the database before they come to the cache, as they may under open-in-view. */
@RestController
@RequestMapping("/habits")
class Habits {
    private final Posts posts;
    private final PostRepository repository;
    private final EntityManager entities;

    Habits(Posts posts, PostRepository repository, EntityManager entities) {
        this.posts = posts;
        this.repository = repository;
        this.entities = entities;
    }

    /** The work is a wait for a lock of the database, so that a test decides when it ends. */
    @GetMapping("/work-first/{id}")
    String workFirst(@PathVariable long id) {
        repository.findById(id);
        entities.createNativeQuery("SELECT GET_LOCK('work', 300), RELEASE_LOCK('work')")
                .getResultList();
        return posts.find(id).getTitle();
    }

    @PostMapping("/save-a-hit/{id}")
    void saveAHit(@PathVariable long id) {
        Post post = posts.find(id);
        post.setTitle("saved");
        repository.save(post);
    }
}
