package com.example;

import io.bloomgate.sdk.DeadlineException;
import io.bloomgate.sdk.OverloadException;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.cache.annotation.EnableCaching;
import org.springframework.http.HttpStatus;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** One source for Spring Boot 3.0, 3.5 and 4. */
@SpringBootApplication
@EnableCaching
@RestController
public class App {
    private final Posts posts;

    App(Posts posts) {
        this.posts = posts;
    }

    public static void main(String[] arguments) {
        SpringApplication.run(App.class, arguments);
    }

    @GetMapping("/posts/{id}")
    ResponseEntity<String> title(@PathVariable long id) {
        return ResponseEntity.of(posts.find(id).map(Posts.Post::title));
    }

    @ExceptionHandler({OverloadException.class, DeadlineException.class})
    ResponseEntity<Void> busy() {
        return ResponseEntity.status(HttpStatus.SERVICE_UNAVAILABLE)
                .header("Retry-After", "1")
                .build();
    }

    @ExceptionHandler(IllegalArgumentException.class)
    ResponseEntity<String> badId(IllegalArgumentException refusal) {
        return ResponseEntity.badRequest().body(refusal.getMessage());
    }
}
