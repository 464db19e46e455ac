package io.bloomgate.e2e.deployment;

import static io.bloomgate.testkit.MySqlWire.HEADER_BYTES;
import static io.bloomgate.testkit.MySqlWire.open;
import static io.bloomgate.testkit.MySqlWire.packet;
import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.primitives.Bytes;
import io.bloomgate.testkit.MySqlWire;
import io.bloomgate.testkit.Patient;
import java.io.EOFException;
import java.io.IOException;
import java.net.Socket;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * A proxy to the database that can answer one of the daemon's clients itself: with a certificate of its own, or by
 * asking for the password. It lets the others through, so only a check by that client can notice.
 */
final class BinlogImpostor implements AutoCloseable {
    /** In a client's first packet. The JDBC driver states a limit there, and the binlog client writes 0. */
    private static final int MAX_PACKET_SIZE_AT = HEADER_BYTES + 4;

    /** Those that log in to MariaDB. */
    enum Client {
        BINLOG,
        JDBC;

        boolean hasSent(byte[] firstPacket) {
            String text = new String(firstPacket, ISO_8859_1);
            return switch (this) {
                case BINLOG -> ByteBuffer.wrap(firstPacket).getInt(MAX_PACKET_SIZE_AT) == 0;
                case JDBC -> text.contains("MySQL Connector/J");
            };
        }
    }

    private record Questions(Client to, List<String> packets) {}

    private final BlockingQueue<String> answers = new LinkedBlockingQueue<>();
    private final MySqlWire wire = new MySqlWire();
    private final AtomicInteger logins = new AtomicInteger();
    private final int databasePort;
    private volatile @Nullable SSLContext identity;
    private volatile @Nullable Questions questions;

    BinlogImpostor(int databasePort) throws IOException {
        this.databasePort = databasePort;
        wire.accept(this::serve);
    }

    int port() {
        return wire.port();
    }

    /** With null, the binlog client reaches the database too. */
    void present(@Nullable SSLContext certificate) {
        identity = certificate;
    }

    /** How often the binlog client has accepted the impostor, and sent it a login. */
    int logins() {
        return logins.get();
    }

    /** Replies to that client's logins without TLS with these packets, one for each of its answers. */
    void ask(Client client, String... packets) {
        questions = new Questions(client, List.of(packets));
    }

    /** Waits for what a client says to the last of those packets. It is empty if the client hangs up. */
    String nextAnswer() {
        Patient.await("a client is asked").until(() -> !answers.isEmpty());
        return answers.remove();
    }

    private static String lastAnswer(Socket client, List<String> packets) throws IOException {
        byte[] answer = {0, 0, 0, 1};
        for (String question : packets) {
            byte[] header = {(byte) question.length(), 0, 0, (byte) (answer[HEADER_BYTES - 1] + 1)};
            client.getOutputStream().write(Bytes.concat(header, question.getBytes(ISO_8859_1)));
            try {
                answer = packet(client);
            } catch (EOFException | SocketException hungUp) {
                return "";
            }
        }
        return new String(answer, HEADER_BYTES, answer.length - HEADER_BYTES, ISO_8859_1);
    }

    private long serve(Socket client) throws IOException {
        try (client;
                Socket server = open(databasePort)) {
            client.setTcpNoDelay(true);
            client.getOutputStream().write(packet(server));
            byte[] request = packet(client);
            Questions asking = questions;
            if (asking != null && asking.to().hasSent(request)) {
                answers.add(lastAnswer(client, asking.packets()));
                return 0;
            }
            SSLContext presented = identity;
            if (presented != null && Client.BINLOG.hasSent(request)) {
                try (Socket secure = presented.getSocketFactory().createSocket(client, null, true)) {
                    return logins.addAndGet(secure.getInputStream().read() < 0 ? 0 : 1);
                }
            }
            server.getOutputStream().write(request);
            wire.inBackground(() -> forward(server, client));
            return forward(client, server);
        }
    }

    private static long forward(Socket from, Socket to) throws IOException {
        try (to) {
            return from.getInputStream().transferTo(to.getOutputStream());
        }
    }

    @Override
    public void close() throws IOException {
        wire.close();
    }
}
