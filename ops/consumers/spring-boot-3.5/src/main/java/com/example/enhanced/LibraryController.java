package com.example.enhanced;

import java.time.LocalDate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

@RestController
class LibraryController {
    private final Library library;

    LibraryController(Library library) {
        this.library = library;
    }

    @GetMapping("/articles/{id}")
    String article(@PathVariable long id) {
        Article article = library.article(id);
        return article.getTitle() + " by " + article.getAuthor().getName() + " " + article.getTags();
    }

    @PostMapping("/articles/{id}")
    void edit(@PathVariable long id) {
        Article article = library.article(id);
        article.setTitle("saved");
        article.getDates().setPublished(LocalDate.of(2024, 1, 1));
        article.getTags().add("new");
        library.save(article);
    }

    @GetMapping("/essays/{id}")
    String essay(@PathVariable long id, @RequestParam boolean fetch) {
        return library.essay(id, fetch).getTitle();
    }
}
