package io.bloomgate.demonstration;

import static com.google.common.base.Verify.verify;

/** A cached post changes in the table, and only the binlog tells the cache. */
final class Edit implements Scene {
    private static final String NEW_TITLE = "Edited";

    @Override
    public String title() {
        return "Edit a cached post with no call to the cache, and read it at once";
    }

    @Override
    public void play(BlogStack stack) {
        String path = "/posts/" + BlogStack.existingId(41);
        verify(stack.blog.get(path).statusCode() == 200, "An existing post was not served");
        DatabaseWork before = DatabaseWork.soFar(stack.database);
        String cached = stack.blog.get(path).body().strip();
        long queries = DatabaseWork.soFar(stack.database).since(before).lookups();
        System.out.printf("   before: %s, queries: %d%n", cached, queries);

        verify(stack.blog.send("PUT", path, NEW_TITLE).statusCode() == 200, "Editing failed");
        long start = System.nanoTime();
        String edited = stack.blog.get("/fresh" + path).body().strip();
        System.out.printf(
                "   after:  %s, by a fresh read that took %.0f ms%n", edited, (System.nanoTime() - start) / 1e6);
        verify(edited.contains(NEW_TITLE), "A fresh read gave the old post");
    }
}
