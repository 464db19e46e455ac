package io.bloomgate.benchmark;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import org.springframework.boot.Banner;
import org.springframework.boot.WebApplicationType;
import org.springframework.boot.builder.SpringApplicationBuilder;

/**
 * A process that runs each {@link SpringContender}, in an application context of its own. It takes {@link Traffic} from
 * a socket, makes it, and answers with the {@link Tally} of the reads. It runs until it is stopped.
 */
final class SpringProcess {
    private static final int EDITING_THREADS = 16;

    record Traffic(SpringContender contender, int readingThreads, int editsPerSecond, Duration length)
            implements Serializable {}

    private SpringProcess() {}

    /** The arguments are the socket to listen on, the database's URL, its user, and Redis's URL. */
    public static void main(String[] arguments) throws Exception {
        Path socket = Path.of(arguments[0]);
        Map<SpringContender, CheckedRows> applications = new EnumMap<>(SpringContender.class);
        for (SpringContender contender : SpringContender.values()) {
            PostService service = new SpringApplicationBuilder(contender.application)
                    .web(WebApplicationType.NONE)
                    .bannerMode(Banner.Mode.OFF)
                    .properties("spring.datasource.url=" + arguments[1], "spring.datasource.username=" + arguments[2])
                    .properties(contender.properties(arguments[3]).toArray(String[]::new))
                    .run()
                    .getBean(PostService.class);
            applications.put(contender, new CheckedRows(service, socket.resolveSibling(contender + ".versions")));
        }
        try (ServerSocketChannel listener =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket))) {
            while (listener.isOpen()) {
                try (SocketChannel caller = listener.accept()) {
                    Traffic traffic = receive(caller, Traffic.class);
                    send(caller, make(traffic, requireNonNull(applications.get(traffic.contender))));
                }
            }
        }
    }

    /** Has the process that listens on this socket make the traffic. */
    static Tally ask(Path socket, Traffic traffic) throws IOException, ClassNotFoundException {
        try (SocketChannel process = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            send(process, traffic);
            return receive(process, Tally.class);
        }
    }

    private static Tally make(Traffic traffic, CheckedRows rows) throws Exception {
        Call edit = () -> {
            rows.edit(anyRow());
            return true;
        };
        return Loops.closed(traffic.readingThreads, () -> rows.read(anyRow()))
                .beside(Loops.open(traffic.editsPerSecond, EDITING_THREADS, edit))
                .run(traffic.length);
    }

    private static int anyRow() {
        return ThreadLocalRandom.current().nextInt(CheckedRows.COUNT);
    }

    private static void send(SocketChannel channel, Serializable message) throws IOException {
        ObjectOutputStream stream = new ObjectOutputStream(Channels.newOutputStream(channel));
        stream.writeObject(message);
        stream.flush();
    }

    private static <T> T receive(SocketChannel channel, Class<T> type) throws IOException, ClassNotFoundException {
        return type.cast(new ObjectInputStream(Channels.newInputStream(channel)).readObject());
    }
}
