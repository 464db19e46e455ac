package com.example;

import java.util.concurrent.CompletableFuture;
import org.springframework.transaction.support.TransactionTemplate;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;

/** Runs a transaction on a thread that is in no request, as a job or a listener would. */
@RestController
class JobController {
    private final PostMapper posts;
    private final TransactionTemplate transactions;

    JobController(PostMapper posts, TransactionTemplate transactions) {
        this.posts = posts;
        this.transactions = transactions;
    }

    /** A GET, since a POST would itself wait for its other threads' writes. */
    @GetMapping("/jobs/retitle/{id}")
    void retitle(@PathVariable long id, @RequestParam String title) {
        CompletableFuture.runAsync(() -> transactions.execute(transaction -> posts.retitle(id, title)))
                .join();
    }
}
