package io.bloomgate.demonstration;

import static com.google.common.base.Verify.verify;

import com.fasterxml.jackson.databind.ObjectMapper;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import com.google.common.math.Quantiles;
import java.io.IOException;
import java.net.http.HttpResponse;

/** The case that a filter which trails its table gets wrong. */
final class PublishAndRead implements Scene {
    private static final int POSTS = 200;
    private static final ObjectMapper JSON = new ObjectMapper();

    @Override
    public String title() {
        return "Publish a post and read it at once, " + POSTS + " times";
    }

    @Override
    public void play(BlogStack stack) throws IOException {
        Multiset<Integer> statuses = HashMultiset.create();
        double[] millis = new double[POSTS];
        for (int i = 0; i < POSTS; i++) {
            HttpResponse<String> published = stack.blog.send("POST", "/users/Alice/posts", "Fresh post " + i);
            verify(published.statusCode() == 201, "Publishing failed: %s", published.body());
            String path =
                    "/posts/" + JSON.readTree(published.body()).required("id").asLong();
            long start = System.nanoTime();
            statuses.add(stack.blog.get(path).statusCode());
            millis[i] = (System.nanoTime() - start) / 1e6;
        }
        System.out.printf(
                "   found: %d, wrong 404s: %d, errors: %d; the median read took %.1f ms%n",
                statuses.count(200),
                statuses.count(404),
                POSTS - statuses.count(200) - statuses.count(404),
                Quantiles.median().compute(millis));
        verify(!statuses.contains(404), "A published post was not found");
    }
}
