package com.example;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/** The SDK with no framework, on the versions that it asks for. */
public final class App {
    private App() {}

    public static void main(String[] arguments) throws IOException {
        Posts posts = new Posts();
        int port = Integer.parseInt(System.getenv("SERVER_PORT"));
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), port), 0);
        server.createContext("/posts/", exchange -> {
            try (exchange) {
                String id = exchange.getRequestURI().getPath().substring("/posts/".length());
                Posts.Reply reply = posts.reply(Long.parseLong(id));
                exchange.sendResponseHeaders(reply.status(), 0);
                exchange.getResponseBody().write(reply.body().getBytes(UTF_8));
            }
        });
        server.start();
    }
}
