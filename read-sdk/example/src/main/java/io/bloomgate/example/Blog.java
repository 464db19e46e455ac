package io.bloomgate.example;

import com.sun.net.httpserver.HttpServer;
import com.zaxxer.hikari.HikariDataSource;
import io.bloomgate.sdk.Bloomgate;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.Executors;

/**
 * A blog with authors, comments, slugs and a list of the latest posts, which reads all of them through Bloomgate. Its
 * tables are in {@code schema.sql}, and the daemon's filters in {@code filters.properties}.
 *
 * <pre>
 * export BLOG_DB_URL=jdbc:mysql://127.0.0.1:3306/blog BLOG_DB_USER=blog BLOG_DB_PASSWORD=...
 * export BLOG_REDIS_URL=redis://127.0.0.1:6379 BLOG_PORT=8080
 * java -jar read-sdk/example/target/bloomgate-example.jar
 * </pre>
 */
public final class Blog {
    private static final int CONCURRENT_REQUESTS = 200;

    private Blog() {}

    public static void main(String[] args) throws IOException {
        int port = Integer.parseInt(setting("BLOG_PORT"));
        HikariDataSource database = new HikariDataSource();
        database.setJdbcUrl(setting("BLOG_DB_URL"));
        database.setUsername(setting("BLOG_DB_USER"));
        database.setPassword(setting("BLOG_DB_PASSWORD"));
        UserRepository users = new UserRepository(new Sql(database));
        PostRepository posts = new PostRepository(new Sql(database), users);
        Caches caches = Caches.on(Bloomgate.connect(setting("BLOG_REDIS_URL")), posts, users);

        // Without this, the JDK's server holds each response back for a delayed TCP acknowledgement.
        System.setProperty("sun.net.httpserver.nodelay", "true");
        HttpServer server =
                HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), CONCURRENT_REQUESTS);
        server.createContext("/", new PostRoutes(caches, posts));
        server.createContext("/users/", new UserRoutes(caches, posts));
        server.setExecutor(Executors.newFixedThreadPool(CONCURRENT_REQUESTS));
        server.start();
        System.out.println("Listening on port " + port);
    }

    private static String setting(String name) {
        String value = System.getenv(name);
        if (value == null) {
            throw new IllegalStateException("Set the environment variable " + name);
        }
        return value;
    }
}
