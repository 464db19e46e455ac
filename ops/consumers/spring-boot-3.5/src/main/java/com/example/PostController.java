package com.example;

import java.net.URI;
import org.springframework.data.domain.Page;
import org.springframework.data.domain.Pageable;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
@RequestMapping("/posts")
class PostController {
    private final Posts posts;
    private final CommentRepository comments;

    PostController(Posts posts, CommentRepository comments) {
        this.posts = posts;
        this.comments = comments;
    }

    @GetMapping("/count")
    String count() {
        return String.valueOf(posts.count());
    }

    @GetMapping("/{id}")
    String title(@PathVariable long id) {
        return posts.find(id).getTitle();
    }

    @GetMapping("/{id}/whole")
    String whole(@PathVariable long id) {
        Post post = posts.find(id);
        return post.getAuthor().getName()
                + post.getComments().stream().map(Comment::getText).toList();
    }

    @GetMapping("/{id}/comments")
    String comments(@PathVariable long id, Pageable wanted) {
        Page<Comment> page = comments.findByPostId(id, wanted);
        return page.map(Comment::getText).getContent() + " page " + page.getNumber() + " of " + page.getTotalPages();
    }

    @PostMapping("/{id}")
    ResponseEntity<Void> retitle(@PathVariable long id, @RequestParam String title) {
        posts.retitle(id, title);
        return ResponseEntity.status(HttpStatus.SEE_OTHER)
                .location(URI.create("/posts/" + id))
                .build();
    }

    @PostMapping("/{id}/comments")
    void comment(@PathVariable long id, @RequestParam String text) {
        posts.comment(id, text);
    }

    @ExceptionHandler(IllegalArgumentException.class)
    ResponseEntity<String> badId(IllegalArgumentException refusal) {
        return ResponseEntity.badRequest().body(refusal.getMessage());
    }
}
