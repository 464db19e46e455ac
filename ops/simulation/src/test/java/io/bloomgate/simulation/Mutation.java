package io.bloomgate.simulation;

import static com.google.common.base.Preconditions.checkState;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Maps;
import io.bloomgate.daemon.source.binlog.BinlogReader;
import io.bloomgate.daemon.source.binlog.Event;
import io.bloomgate.daemon.source.binlog.Query;
import io.bloomgate.daemon.source.binlog.RowEvent;
import io.bloomgate.daemon.source.dispatch.DependentsQueue;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Message;
import io.bloomgate.format.ReaderPort;
import io.bloomgate.format.Reply;
import io.bloomgate.format.Round;
import io.bloomgate.format.Script;
import io.bloomgate.format.ScriptCall;
import io.bloomgate.format.Stamp;
import io.bloomgate.format.Step;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;

/** Takes one safeguard out, from outside the product, to show that the checkers notice. */
enum Mutation {
    NONE(null),

    /** The reader's asks never reach the daemon, and are granted on the spot. */
    NO_FENCE(Promise.NO_FALSE_ABSENT) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return grantingAsks(port, node, false);
        }
    },

    /** The same, but only for the fences that values wait for. */
    NO_FENCE_FOR_VALUES(Promise.FRESH_READS_ARE_CURRENT) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return grantingAsks(port, node, true);
        }
    },

    /** Such a fence is answered while the rows of a join or a cascade are still being looked up. */
    NO_WAIT_FOR_SEARCHES(Promise.FRESH_READS_ARE_CURRENT) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return new Forwarding(port) {
                @Override
                public void publish(String channel, Message message) {
                    super.publish(
                            channel,
                            message instanceof Message.Ask ask
                                    ? new Message.Ask(
                                            ask.nonce(), ask.epoch(), false, ask.takesShortAnswer(), ask.waiting())
                                    : message);
                }
            };
        }
    },

    /** A value is taken to cover every fence of its epoch, though Redis may have been rolled back. */
    NO_STAMP_CHECK_FOR_VALUES(
            Promise.FRESH_READS_ARE_CURRENT,
            Script.READ,
            "due_in, state.epoch, state.counter,",
            "due_in, state.epoch, '999999',"),

    /** A value that was loaded while its key was unsettled is given to a fresh read. */
    NO_MARK_ON_UNSETTLED_VALUES(
            Promise.FRESH_READS_ARE_CURRENT, Script.ACQUIRE, "'0', 'unsettled', false", "'0', 'settled', false"),

    /** The server calls each commit visible as soon as it is logged. */
    NO_WORD_ON_WHAT_IS_VISIBLE(Promise.NO_STALE_VALUE_STAYS),

    /** What a transaction loads is stored, although its key has changed since it began. */
    NO_CHECK_FOR_AN_OLD_SNAPSHOT(
            Promise.NO_STALE_VALUE_STAYS, Script.UNCHANGED, "or changed_at(KEYS[2], ARGV[1]) >= shown", ""),

    /** The same, for a change that has since been dropped from the list. */
    NO_CHECK_FOR_A_FORGOTTEN_CHANGE(Promise.NO_STALE_VALUE_STAYS, Script.UNCHANGED, "or tonumber(f[2]) > shown", ""),

    /** A sync does nothing. */
    NO_SYNC_POINT(Promise.SYNC_SHOWS_EARLIER_WRITES),

    /** A writer that hears from no daemon does not wait for the readers' leases. */
    NO_WAIT_FOR_LEASES(Promise.ANNOUNCED_WRITES_SHOW, Script.MARK, "math.max(0, leased + 1 - now())", "0"),

    /** The daemon lets writers go on before any reader has confirmed. */
    NO_WAIT_FOR_CONFIRMATIONS(Promise.ANNOUNCED_WRITES_SHOW, Script.READERS, ", unpack((lease_holders(KEYS[1])))", ""),

    /** A reader goes by its lease for longer than Redis lists it. */
    NO_END_OF_A_LEASE(Promise.ANNOUNCED_WRITES_SHOW, Script.MARK, "now() + ARGV[7]", "now() + 200"),

    /** A renewal does not bring the mark, so a reader that has missed a round never learns of it. */
    NO_MARK_IN_A_RENEWAL(
            Promise.ANNOUNCED_WRITES_SHOW, Script.MARK, "id, '' .. mark,", "id, '' .. (raises and mark or seen),"),

    /** Leases are forgotten with their key. */
    NO_STAND_IN_FOR_LOST_LEASES(
            Promise.ANNOUNCED_WRITES_SHOW, Script.MARK, "'leased', '' .. ends, 'r:0', '' .. ends", "'leased', '0'"),

    /** A value counts as loaded after every mark. */
    NO_MARK_ON_VALUES(
            Promise.ANNOUNCED_WRITES_SHOW,
            Script.STORE,
            "ARGV[4], 'v:'",
            "(string.gsub(ARGV[4], '@%-?%d+', '@99999999')), 'v:'"),

    /** A reader confirms a round, but goes on serving from a near cache that has yet to hear of the evictions. */
    NO_FLOORS(Promise.ANNOUNCED_WRITES_SHOW) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return rewritingRounds(port, Round::number, filter -> new Round.Filter(filter.outcome(), Map.of()));
        }
    },

    /** A round that has not waited for a filter's fence counts for that filter too. */
    NO_NOTICE_OF_A_LATE_FENCE(Promise.ANNOUNCED_WRITES_SHOW) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return rewritingRounds(
                    port, Round::number, filter -> new Round.Filter(Round.Outcome.PASSED, filter.floors()));
        }
    },

    /** A reader takes each round for the next, although one was lost with its floors. */
    NO_GAP_CHECK_FOR_ROUNDS(Promise.ANNOUNCED_WRITES_SHOW) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            AtomicLong heard = new AtomicLong();
            return rewritingRounds(port, round -> heard.incrementAndGet(), filter -> filter);
        }
    },

    /** A process goes on believing marks and leases after a failover. */
    NO_BREAK_AT_A_FAILOVER(Promise.ANNOUNCED_WRITES_SHOW) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return new Forwarding(port) {
                @Override
                Message heard(Message message) {
                    return message instanceof Message.Forget ? new Message.Marked(0) : message;
                }
            };
        }
    },

    /** A value may be of any age while no fence confirms it. */
    NO_MAX_STALENESS(Promise.STALENESS_IS_BOUNDED),

    /** Every load reads the replica. */
    NO_ROUTING(Promise.NO_FALSE_ABSENT),

    /** The replica claims all that the primary has logged. */
    NO_WORD_FROM_THE_REPLICA(Promise.NO_FALSE_ABSENT),

    /** A key is loaded from the replica although that lacks its change. */
    NO_CHECK_FOR_AN_UNREPLICATED_KEY(Promise.NO_STALE_VALUE_STAYS, Script.ACQUIRE, "and changed < replicated ", ""),

    /** The same, for a change that was dropped from the list while the replica could not be asked. */
    NO_CHECK_FOR_A_TRIMMED_LIST(
            Promise.NO_STALE_VALUE_STAYS, Script.ACQUIRE, "and tonumber(f[1] or 0) <= replicated", ""),

    /** The reader waits for its fence, but then believes a negative that was read before it. */
    NO_STAMP_CHECK_IN_READER(Promise.NO_FALSE_ABSENT) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return new Forwarding(port) {
                @Override
                Message heard(Message message) {
                    if (!(message instanceof Message.Answer answer)) {
                        return message;
                    }
                    List<Stamp> lowest = answer.stamps().stream()
                            .map(stamp -> new Stamp(stamp.epoch(), 0))
                            .toList();
                    return new Message.Answer(lowest, answer.nonces());
                }
            };
        }
    },

    /** The mirror takes each step for the next, although one was lost. */
    NO_GAP_CHECK(Promise.NO_FALSE_ABSENT) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return rewritingSteps(port, step -> 0, Step::evicted);
        }
    },

    /** The near cache is not told of updates and deletes. */
    NO_NEAR_EVICTION(Promise.NO_STALE_VALUE_STAYS) {
        @Override
        ReaderPort wrap(ReaderPort port, Node node) {
            return rewritingSteps(port, Step::from, step -> List.of());
        }
    },

    /** The daemon writes on top of a partition that was rolled back. */
    NO_STAMP_CHECK_IN_DAEMON(
            Promise.NO_FALSE_ABSENT,
            Script.WRITE,
            "not in_order(state, ARGV[1], ARGV[2], ARGV[3])",
            "state.epoch ~= ARGV[1]"),

    /** A load is written back although an eviction has revoked its lease. */
    NO_LEASE_CHECK_ON_WRITE_BACK(
            Promise.NO_STALE_VALUE_STAYS,
            Script.STORE,
            "if holder ~= ARGV[2] then\n  return {'lost'}",
            "if holder ~= ARGV[2] then\n  era = state_of(KEYS[2], slot).era"),

    /** A lease is given although another process holds it. */
    NO_LEASE_CHECK_ON_ACQUIRE(Promise.ONE_LOAD_PER_KEY, Script.ACQUIRE, "return {'busy'}", ""),

    /** The lease is given with no second look at the entry. */
    NO_DOUBLE_CHECK(Promise.ONE_LOAD_PER_KEY, Script.ACQUIRE, "if kind == 'value' and label ~= ARGV[3]", "if false"),

    /** What a load finds is kept, although a commit may be logged and not yet visible. */
    NO_SETTLING(Promise.NO_FALSE_ABSENT, Script.ACQUIRE, "settle = state.settle", ""),

    /** A new leader takes a segment that Redis has lost for an empty one. */
    NO_CHECK_FOR_LOST_BITS(Promise.NO_FALSE_ABSENT) {
        @Override
        ReaderPort wrapDaemon(ReaderPort port) {
            return new Forwarding(port) {
                private Reply observed;

                @Override
                public CompletableFuture<Reply> run(ScriptCall call) {
                    return super.run(call).thenApply(reply -> {
                        observed = call.script() == Script.OBSERVE ? reply : observed;
                        return reply.outcome().equals("missing") ? emptySegment() : reply;
                    });
                }

                private Reply emptySegment() {
                    byte[] unread = {};
                    return new Reply(List.of(
                            observed.bytes(0),
                            unread,
                            unread,
                            observed.bytes(6),
                            new byte[Long.BYTES],
                            observed.bytes(2),
                            observed.bytes(5),
                            observed.bytes(7)));
                }
            };
        }
    },
    /** It takes one partition's checkpoint for all, though another may have been rolled back. */
    NO_CHECK_FOR_A_ROLLED_BACK_PARTITION(
            Promise.NO_FALSE_ABSENT,
            Set.of(Script.OBSERVE, Script.SNAPSHOT),
            "state.checkpoint,",
            "state_of((string.gsub(KEYS[1], ':0}', ':1}'))).checkpoint,"),
    /** The bits stay marked as whole when their leader stops trusting them. */
    NO_CHECK_FOR_WITHDRAWN_TRUST(
            Promise.NO_FALSE_ABSENT,
            Script.WRITE,
            "if ARGV[12] ~= '=' then",
            "if ARGV[12] ~= '=' and ARGV[12] ~= '' then"),
    /** It takes one partition's generation for all, though a switch may have been cut short. */
    NO_CHECK_FOR_AN_UNFINISHED_REBUILD(
            Promise.NO_FALSE_ABSENT,
            Set.of(Script.OBSERVE, Script.SNAPSHOT),
            "state.generation",
            "state_of((string.gsub(KEYS[1], ':0}', ':1}'))).generation or state.generation"),
    /** The server does not say that the binlog since a checkpoint is gone. */
    NO_CHECK_FOR_A_PURGED_BINLOG(Promise.NO_FALSE_ABSENT) {
        @Override
        Event read(Event event, boolean isPurged) {
            return isPurged && event instanceof RowEvent ? Event.Mark.PREAMBLE : event;
        }
    },
    /** All settings have one digest. */
    NO_CHECK_OF_THE_SETTINGS(Promise.NO_FALSE_ABSENT),

    /** The position that fences wait for moves before the changes up to it have been applied. */
    NO_QUEUEING_OF_THE_POSITION(Promise.NO_FALSE_ABSENT),

    /** An XA transaction's keys are evicted at its prepare only. */
    NO_REPEAT_AT_AN_XA_COMMIT(Promise.NO_STALE_VALUE_STAYS) {
        @Override
        Event read(Event event, boolean isPurged) {
            return event instanceof Query query && query.sql().startsWith("XA COMMIT") ? Event.Mark.BOUNDARY : event;
        }
    },

    /** The commit of an XA transaction that was prepared before the connection clears nothing. */
    NO_VOID_FOR_AN_EARLIER_PREPARE(Promise.NO_STALE_VALUE_STAYS) {
        @Override
        boolean drops(String reason) {
            return reason.contains("whose rows are no longer known");
        }
    },

    /** The same, if the stream has brought the prepare, but before this filter's checkpoint. */
    NO_VOID_FOR_A_SKIPPED_PREPARE(Promise.NO_STALE_VALUE_STAYS) {
        @Override
        boolean drops(String reason) {
            return reason.contains("prepared before the filter followed");
        }
    },

    /** The server is believed at once when it calls an XA commit visible. */
    NO_SETTLE_WINDOW_FOR_XA(Promise.NO_STALE_VALUE_STAYS),

    /** The next session starts beyond the changes whose searches were under way. */
    NO_HOLD_FOR_A_SEARCH(Promise.NO_STALE_VALUE_STAYS),

    /** A search is done at its last look-up, although a change that the stream has yet to bring has cut a link. */
    NO_WAIT_FOR_LATER_CHANGES(Promise.FRESH_READS_ARE_CURRENT),

    /** It waits for that change, but not for the search that the change needs itself. */
    NO_WAIT_FOR_SHORTER_SEARCHES(Promise.FRESH_READS_ARE_CURRENT) {
        @Override
        void tamperWith(DependentsQueue queue) {
            try {
                Field longestJoin = DependentsQueue.class.getDeclaredField("longestJoin");
                longestJoin.setAccessible(true);
                longestJoin.setInt(queue, 1);
            } catch (ReflectiveOperationException e) {
                throw new LinkageError("The queue no longer counts its longest join.", e);
            }
        }
    },

    /** A deleted parent's children are sought in the snapshot alone. */
    NO_RECENT_ROWS(Promise.NO_STALE_VALUE_STAYS),

    /** They are sought in a snapshot that was taken after the delete. */
    NO_CHECK_FOR_A_LATE_SNAPSHOT(Promise.NO_STALE_VALUE_STAYS),

    /** A change to an author reaches the posts, but not the second filter's drafts. */
    NO_JOIN_TO_A_COMPOSITE_KEY(Promise.NO_STALE_VALUE_STAYS),

    /** Rows are read by the last inspection, although DDL has moved their columns. */
    NO_NOTICE_OF_DDL(Promise.NO_FALSE_ABSENT) {
        @Override
        Event read(Event event, boolean isPurged) {
            return event instanceof Query query && query.sql().startsWith("ALTER") ? Event.Mark.BOUNDARY : event;
        }
    };

    final Promise breaks;

    private final ImmutableSet<Script> scripts;
    private final String safeguard;
    private final String replacement;

    Mutation(Promise breaks) {
        this(breaks, Set.of(), null, null);
    }

    Mutation(Promise breaks, Script script, String safeguard, String replacement) {
        this(breaks, Set.of(script), safeguard, replacement);
    }

    Mutation(Promise breaks, Set<Script> scripts, String safeguard, String replacement) {
        this.breaks = breaks;
        this.scripts = ImmutableSet.copyOf(scripts);
        this.safeguard = safeguard;
        this.replacement = replacement;
    }

    String source(Script of) {
        String source = of.source();
        if (!scripts.contains(of)) {
            return source;
        }
        int at = source.indexOf(safeguard);
        checkState(at >= 0 && at == source.lastIndexOf(safeguard), "%s must hold '%s' exactly once", of, safeguard);
        return source.replace(safeguard, replacement);
    }

    /** The only faults to allow, where a search among all would take long. */
    Set<Fault> faults() {
        return switch (this) {
            case NO_BREAK_AT_A_FAILOVER -> Set.of(Fault.FAILOVER);
            case NO_FLOORS -> Set.of(Fault.LOST_MESSAGE, Fault.LATE_MESSAGE, Fault.MISSED_ROUND);
            case NO_GAP_CHECK_FOR_ROUNDS, NO_STAND_IN_FOR_LOST_LEASES -> Set.of(Fault.MISSED_ROUND);
            case NO_CHECK_FOR_A_LATE_SNAPSHOT -> Set.of(Fault.CASCADE, Fault.STALLED_STREAM);
            case NO_CHECK_FOR_A_TRIMMED_LIST -> Set.of(Fault.UNREACHABLE_REPLICA);
            default -> Set.of();
        };
    }

    /** Stands between a reader and the network. */
    ReaderPort wrap(ReaderPort port, Node node) {
        return port;
    }

    /** Stands between a daemon and the network. */
    ReaderPort wrapDaemon(ReaderPort port) {
        return port;
    }

    /** Stands between the binlog's reader and the dispatcher. */
    BinlogReader.Sink wrap(BinlogReader.Sink dispatcher, boolean isPurged) {
        return new BinlogReader.Sink() {
            @Override
            public void onEvent(Event event, long nextOffset) throws IOException, InterruptedException {
                dispatcher.onEvent(read(event, isPurged), nextOffset);
            }

            @Override
            public boolean hasEnded() {
                return dispatcher.hasEnded();
            }
        };
    }

    /** What the dispatcher is given in place of this event. */
    Event read(Event event, boolean isPurged) {
        return event;
    }

    /** Whether a filter is kept from hearing that its entries or bits are in doubt for this reason. */
    boolean drops(String reason) {
        return false;
    }

    /** Is called when a search has been taken from the queue. */
    void tamperWith(DependentsQueue queue) {}

    private static ReaderPort grantingAsks(ReaderPort port, Node node, boolean forValues) {
        return new Forwarding(port) {
            @Override
            public void publish(String channel, Message message) {
                if (message instanceof Message.Ask ask && ask.forValues() == forValues) {
                    List<Stamp> any = Collections.nCopies(Layout.PARTITIONS, new Stamp(ask.epoch(), 0));
                    Consumer<Message> listener = listeners.get(channel.replace(":asks", ":feed"));
                    node.after(0, () -> listener.accept(new Message.Answer(any, List.of(ask.nonce()))));
                } else {
                    super.publish(channel, message);
                }
            }
        };
    }

    private static ReaderPort rewritingSteps(
            ReaderPort port, ToLongFunction<Step> from, Function<Step, List<KeyHash>> evicted) {
        UnaryOperator<Step> rewrite = step -> new Step(
                step.partition(),
                from.applyAsLong(step),
                step.stamp(),
                step.shape(),
                step.clears(),
                step.added(),
                evicted.apply(step),
                step.changedAt());
        return new Forwarding(port) {
            @Override
            Message heard(Message message) {
                return message instanceof Message.Changes changes
                        ? new Message.Changes(
                                changes.encoding(),
                                changes.mode(),
                                changes.steps().stream().map(rewrite).toList())
                        : message;
            }
        };
    }

    private static ReaderPort rewritingRounds(
            ReaderPort port, ToLongFunction<Round> number, UnaryOperator<Round.Filter> filter) {
        return new Forwarding(port) {
            @Override
            Message heard(Message message) {
                return message instanceof Round round
                        ? new Round(
                                round.marksId(),
                                round.mark(),
                                round.areInUse(),
                                round.daemon(),
                                number.applyAsLong(round),
                                Maps.transformValues(round.filters(), filter::apply))
                        : message;
            }
        };
    }

    private static class Forwarding implements ReaderPort {
        private final ReaderPort port;
        final Map<String, Consumer<Message>> listeners = new HashMap<>();

        Forwarding(ReaderPort port) {
            this.port = port;
        }

        Message heard(Message message) {
            return message;
        }

        @Override
        public CompletableFuture<Reply> run(ScriptCall call) {
            return port.run(call);
        }

        @Override
        public CompletableFuture<Reply> fields(String key, byte[] first, byte[] second) {
            return port.fields(key, first, second);
        }

        @Override
        public void publish(String channel, Message message) {
            port.publish(channel, message);
        }

        @Override
        public void listen(String channel, Consumer<Message> newListener) {
            listeners.put(channel, newListener);
            port.listen(channel, message -> newListener.accept(heard(message)));
        }
    }
}
