package com.example;

import java.net.URI;
import java.util.Optional;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/posts/{id}")
class PostController {
    private final PostMapper posts;

    PostController(PostMapper posts) {
        this.posts = posts;
    }

    @GetMapping
    ResponseEntity<String> title(@PathVariable long id) {
        return ResponseEntity.of(Optional.ofNullable(posts.find(id)).map(Post::getTitle));
    }

    /** It writes with no transaction. */
    @PostMapping
    ResponseEntity<Void> save(@PathVariable long id, @RequestParam String title) {
        if (posts.retitle(id, title) == 0) {
            posts.insert(id, title);
        }
        return ResponseEntity.status(HttpStatus.SEE_OTHER)
                .location(URI.create("/posts/" + id))
                .build();
    }
}
