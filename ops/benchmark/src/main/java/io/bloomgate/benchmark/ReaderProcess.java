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

/**
 * One of {@link TwoProcesses}. It takes a {@link Setup} from a socket, and then one {@link Job} after another, until it
 * is stopped. Both may be lambdas, since all processes have the same classes.
 */
final class ReaderProcess {
    /** Starts the application, of type {@code A}. */
    interface Setup<A> extends Serializable {
        A start(Path sharedDirectory) throws Exception;
    }

    interface Job<A> extends Serializable {
        Tally run(A application) throws Exception;
    }

    private ReaderProcess() {}

    /** The argument is the socket to listen on. */
    @SuppressWarnings("unchecked") // TwoProcesses sends only jobs for the application that it set up.
    public static void main(String[] arguments) {
        Path socket = Path.of(arguments[0]);
        try (ServerSocketChannel listener =
                ServerSocketChannel.open(StandardProtocolFamily.UNIX).bind(UnixDomainSocketAddress.of(socket))) {
            Object application;
            try (SocketChannel caller = listener.accept()) {
                application = ((Setup<?>) receive(caller)).start(requireNonNull(socket.getParent()));
                send(caller, new Tally());
            }
            while (listener.isOpen()) {
                try (SocketChannel caller = listener.accept()) {
                    send(caller, ((Job<Object>) receive(caller)).run(application));
                }
            }
        } catch (Exception e) {
            e.printStackTrace();
            System.exit(1);
        }
    }

    /** Sends a set-up or a job to the process that listens on this socket, and waits until it is done. */
    static Tally ask(Path socket, Serializable message) throws IOException, ClassNotFoundException {
        try (SocketChannel process = SocketChannel.open(UnixDomainSocketAddress.of(socket))) {
            send(process, message);
            return (Tally) receive(process);
        }
    }

    private static void send(SocketChannel channel, Serializable message) throws IOException {
        ObjectOutputStream stream = new ObjectOutputStream(Channels.newOutputStream(channel));
        stream.writeObject(message);
        stream.flush();
    }

    private static Object receive(SocketChannel channel) throws IOException, ClassNotFoundException {
        return new ObjectInputStream(Channels.newInputStream(channel)).readObject();
    }
}
