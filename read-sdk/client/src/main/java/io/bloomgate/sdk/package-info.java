/**
 * Reads through a cache in Redis that a Bloom filter guards. Start at {@link io.bloomgate.sdk.Bloomgate}.
 *
 * <h2>A map of the classes that are not public</h2>
 *
 * <p>Each group uses only those below it. {@code ReadContext} wires them together, and gives each part what it needs.
 *
 * <dl>
 *   <dt>The typed layer, which knows the user's types and threads
 *   <dd>{@code TypedCache} is a cache, {@code SingleLookup} a read of one key, and {@code Batch} the loads of a
 *       {@code getAll}. {@code Fetcher} waits for an answer and decodes it. {@code Binding} holds the user's code,
 *       which {@code LoaderRun} runs on {@code Threads}. {@code LookupOnCaller} runs a {@code CallerLoad} on the
 *       caller's own thread instead, and asks {@code RunningLoaders} whether waiting is safe. {@code ReadFloor} says
 *       how current a thread's reads must be.
 *   <dt>The read path, which knows only bytes and never blocks
 *   <dd>{@code ReadPath} answers from memory, or starts a {@code Call}. A call asks the {@code Gate}, which alone
 *       decides whether "absent" may be believed; {@code Hits} decides whether a value meets the {@code Demand} of the
 *       call's {@code Request}. If it takes a load, the call joins the key's {@code Flight} in {@code Flights}, which
 *       holds a {@code Lease}. {@code SpotChecks} picks denied keys to load all the same, and {@code Audit} follows up
 *       one that has a row. {@code ReplicaUse} says when a load may read a replica, {@code Reloads} how long an old
 *       value's load is waited for, and {@code LagWatch} notices a loader that lags.
 *   <dt>A cache's entries in Redis
 *   <dd>{@code Entries} calls the scripts, {@code DirectReads} spares a hit the script, and {@code LearnedEncoding}
 *       knows how keys are hashed. {@code Clearing} drops them all.
 *   <dt>What a process knows of a filter
 *   <dd>{@code Feed} hears the daemon, and keeps the {@code Mirror} of the bits and the {@code NearCache} of values
 *       current. {@code Fence} asks the daemon how far Redis must have come, and {@code HeardHorizon} knows which
 *       changes have settled. {@code SyncPoint} and {@code Announcements} know which writes a read must show.
 *       {@code Reporter} sends the daemon the caches' counts. {@code Doubt} stops a cache's rejections once one has
 *       proved wrong.
 *   <dt>The limits of a process
 *   <dd>{@code LoadCap}, {@code KeyPace}, {@code TokenBucket} and {@code MemoryBudget}.
 *   <dt>Plain data
 *   <dd>{@code Key}, {@code Slot}, {@code Value}, {@code Label}, {@code Reading}, {@code CacheSettings} and
 *       {@code Limits}.
 * </dl>
 *
 * <p>Time comes from {@code Timers} and Redis from a {@code Link}, so a test can replace both. The {@code Redis*}
 * classes are the real link, and the {@code Memory*} link and store stand in for it. {@code DefaultCodec} and the
 * {@code Codec*} classes turn values into bytes, and {@code Immutables} says which need no copy.
 */
@NullMarked
package io.bloomgate.sdk;

import org.jspecify.annotations.NullMarked;
