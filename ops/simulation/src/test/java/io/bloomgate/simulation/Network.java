package io.bloomgate.simulation;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.luaj.vm2.LuaError;

/**
 * The way to Redis and back. It is as bad as {@link ReaderPort} allows: nothing is sure to arrive, or to keep order.
 */
final class Network {
    static final double LONGEST_DELAY_MILLIS = 1000;

    private static final double TIMEOUT_MILLIS = 200;
    private static final double COMMAND_FAULT_RATE = 0.04;
    private static final double MESSAGE_FAULT_RATE = 0.1;

    private final World world;
    private final LuaScripts scripts;
    private final Keyspace redis;
    private final Promises promises;
    private final List<Port> ports = new ArrayList<>();

    /** These get no messages, and are not told so. */
    final Set<Node> deaf = new HashSet<>();

    Network(World world, LuaScripts scripts, Keyspace redis, Promises promises) {
        this.world = world;
        this.scripts = scripts;
        this.redis = redis;
        this.promises = promises;
        redis.size = world.chance(0.5) ? 0 : Integer.MAX_VALUE;
        redis.onPublish((channel, bytes) -> {
            Message message = Message.decode(bytes).orElseThrow();
            if (message instanceof Message.Marked) {
                promises.marked();
            }
            deliver("Redis", channel, message);
        });
    }

    /** The server that holds the marks has been replaced, which each process learns from its new subscription. */
    void failOver() {
        promises.marked();
        for (Port to : ports) {
            Consumer<Message> listener = to.listeners.get(Layout.rounds(Layout.DEFAULT_PREFIX));
            if (listener != null) {
                to.node.after(0, () -> listener.accept(new Message.Forget()));
            }
        }
    }

    private void deliver(Object from, String channel, Message message) {
        for (Port to : ports) {
            if (to.listeners.containsKey(channel)
                    && !deaf.contains(to.node)
                    && !world.strikes(Fault.LOST_MESSAGE, MESSAGE_FAULT_RATE)) {
                boolean late = world.strikes(Fault.LATE_MESSAGE, MESSAGE_FAULT_RATE);
                to.node.after(late ? world.between(10, LONGEST_DELAY_MILLIS) : latency(), () -> {
                    world.trace(() -> to.node + " hears from " + from + ": " + describe(message));
                    to.listeners.get(channel).accept(message);
                });
            }
        }
    }

    ReaderPort connect(Node node) {
        Port port = new Port(node);
        ports.add(port);
        return port;
    }

    private double latency() {
        return world.between(0.1, 5);
    }

    private static String text(List<byte[]> words) {
        return words.stream()
                .map(word -> new String(word, ISO_8859_1).replaceAll("[^ -~]", "."))
                .collect(joining(" | ", "[", "]"));
    }

    private final class Port implements ReaderPort {
        private final Node node;
        private final Map<String, Consumer<Message>> listeners = new HashMap<>();

        Port(Node node) {
            this.node = node;
        }

        @Override
        public CompletableFuture<Reply> run(ScriptCall call) {
            Runnable onTimeout = () -> {
                world.trace(() -> node + " times out on " + call.script());
                if (call.script() == Script.ACQUIRE || call.script() == Script.RENEW || call.script() == Script.STORE) {
                    promises.disturbed(firstKey(call));
                } else if (call.script() == Script.MARK) {
                    promises.marked();
                }
            };
            return send(reply -> execute(call, reply), onTimeout);
        }

        @Override
        public CompletableFuture<Reply> fields(String key, byte[] first, byte[] second) {
            return send(
                    reply -> {
                        String[] found = (String[])
                                redis.call("HMGET", key, new String(first, ISO_8859_1), new String(second, ISO_8859_1));
                        world.trace(() -> node + " HMGET " + key + " -> " + found[0]);
                        answer(
                                reply,
                                new Reply(Arrays.stream(found)
                                        .map(field -> Strings.nullToEmpty(field).getBytes(ISO_8859_1))
                                        .toList()));
                    },
                    () -> world.trace(() -> node + " times out on HMGET"));
        }

        private CompletableFuture<Reply> send(Consumer<CompletableFuture<Reply>> command, Runnable onTimeout) {
            CompletableFuture<Reply> reply = new CompletableFuture<>();
            node.after(TIMEOUT_MILLIS, () -> {
                if (!reply.isDone()) {
                    onTimeout.run();
                    reply.completeExceptionally(new TimeoutException("Redis did not answer"));
                }
            });
            if (!world.strikes(Fault.LOST_COMMAND, COMMAND_FAULT_RATE)) {
                world.clock.after(delayOfCommand(), () -> command.accept(reply));
            }
            return reply;
        }

        private double delayOfCommand() {
            if (world.strikes(Fault.LATE_COMMAND, COMMAND_FAULT_RATE)) {
                return world.between(TIMEOUT_MILLIS, LONGEST_DELAY_MILLIS);
            }
            return delayWithinTimeout();
        }

        private double delayWithinTimeout() {
            return world.strikes(Fault.SLOW_COMMAND, COMMAND_FAULT_RATE) ? world.between(10, 95) : latency();
        }

        private void execute(ScriptCall call, CompletableFuture<Reply> reply) {
            Object eraBefore = redis.call("HGET", firstKey(call), "era");
            Reply result;
            try {
                result = scripts.run(call, redis);
            } catch (LuaError error) {
                if (!error.getMessage().contains("an uploaded segment was evicted")) {
                    throw error;
                }
                node.after(latency(), () -> reply.completeExceptionally(error));
                return;
            }
            world.trace(() -> node + " " + call.script() + " " + text(call.keys()) + " " + text(call.arguments())
                    + " -> " + text(result.parts()));
            if (!Objects.equals(eraBefore, redis.call("HGET", firstKey(call), "era"))) {
                promises.disturbedAll();
            }
            note(call, result.outcome());
            answer(reply, result);
        }

        private void answer(CompletableFuture<Reply> reply, Reply result) {
            if (!world.strikes(Fault.LOST_REPLY, COMMAND_FAULT_RATE)) {
                node.after(delayWithinTimeout(), () -> reply.complete(result));
            }
        }

        private void note(ScriptCall call, String outcome) {
            if (call.script() == Script.WRITE && text(call.arguments()).contains("| defers |")) {
                world.seen.add(Seen.DEFERRED_EVICTION);
            } else if (call.script() == Script.ROWS && !call.arguments().isEmpty()) {
                world.seen.add(Seen.SCAN_FOR_ROWS);
            } else if (call.script() == Script.INTACT && outcome.equals("changed")) {
                world.seen.add(Seen.LOSS_FOUND_AT_REST);
            }
            if ((call.script() == Script.WRITE || call.script() == Script.INVALIDATE) && outcome.equals("ok")) {
                call.keys().forEach(key -> promises.disturbed(new String(key, ISO_8859_1)));
            } else if (call.script() == Script.WRITE) {
                world.seen.add(Seen.WRITE_OUT_OF_ORDER);
            } else if (call.script() == Script.STORE && outcome.equals("lost")) {
                world.seen.add(Seen.WRITE_BACK_REFUSED);
            } else if (call.script() == Script.RENEW && outcome.equals("ok")) {
                world.seen.add(Seen.LEASE_RENEWED);
            } else if (outcome.equals("busy")) {
                world.seen.add(Seen.LEASE_BUSY);
            } else if (outcome.equals("reshaped") && call.arguments().size() > 3) {
                world.seen.add(Seen.RESHAPE);
            }
        }

        @Override
        public void publish(String channel, Message message) {
            deliver(node, channel, Message.decode(message.encode()).orElseThrow());
        }

        @Override
        public void listen(String channel, Consumer<Message> listener) {
            listeners.put(channel, listener);
        }
    }

    static String firstKey(ScriptCall call) {
        return new String(call.keys().get(0), ISO_8859_1);
    }

    private static String describe(Message message) {
        if (message instanceof Message.Answer answer) {
            return "Answer " + answer.nonces() + " " + answer.stamps().subList(0, Filter.POSTS.partitions.size());
        }
        return message instanceof Message.Drift || message instanceof Message.Objection
                ? message.getClass().getSimpleName()
                : message.toString();
    }
}
