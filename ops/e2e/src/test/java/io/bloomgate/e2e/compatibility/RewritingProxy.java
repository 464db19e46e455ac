package io.bloomgate.e2e.compatibility;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.bloomgate.testkit.Loopback;
import java.io.IOException;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.UnaryOperator;

/** Replaces one text with another of its length in short requests and replies, to play a server that cannot be had. */
final class RewritingProxy implements AutoCloseable {
    private final ServerSocket listener = new ServerSocket();
    private final ExecutorService threads = Executors.newCachedThreadPool();

    RewritingProxy(int serverPort, String text, String replacement) throws IOException {
        listener.bind(Loopback.address(Loopback.freePort()));
        threads.submit(() -> {
            while (true) {
                Socket client = listener.accept();
                Socket server = new Socket();
                server.connect(Loopback.address(serverPort));
                UnaryOperator<String> rewrite = passing -> passing.replace(text, replacement);
                threads.submit(() -> forward(client, server, rewrite));
                threads.submit(() -> forward(server, client, rewrite));
            }
        });
    }

    String address() {
        return Loopback.HOST + ":" + listener.getLocalPort();
    }

    private static Void forward(Socket from, Socket to, UnaryOperator<String> rewrite) throws IOException {
        try (to) {
            byte[] buffer = new byte[64 * 1024];
            for (int length; (length = from.getInputStream().read(buffer)) >= 0; ) {
                String passed = rewrite.apply(new String(buffer, 0, length, ISO_8859_1));
                to.getOutputStream().write(passed.getBytes(ISO_8859_1));
            }
            return null;
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdown();
    }
}
