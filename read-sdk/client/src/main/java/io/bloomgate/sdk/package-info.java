/**
 * Reads through a cache in Redis that a Bloom filter guards. Start at {@link io.bloomgate.sdk.Bloomgate}.
 *
 * <h2>A map of the classes that are not public</h2>
 *
 * <p>Each group uses only those below it. {@code SdkCore} wires them together, and gives each part what it needs.
 *
 * <dl>
 *   <dt>The typed layer, which knows the user's types and threads
 *   <dd>{@code DefaultGatedCache} is a cache, {@code DefaultLookup} a read of one key, and {@code BatchLoad} the loads
 *       of a {@code getAll}. {@code TypedReader} waits for an answer and decodes it. {@code UserCode} holds the user's
 *       code, which {@code LoaderInvoker} runs on {@code Threads}. {@code DefaultCallerLookup} runs a
 *       {@code CallerThreadTask} on the caller's own thread instead, and asks {@code LoaderThreads} whether waiting is
 *       safe. {@code ThreadFreshness} says how current a thread's reads must be.
 *   <dt>The read path, which knows only bytes and never blocks
 *   <dd>{@code ReadPath} answers from memory, or starts a {@code GetOperation}. A call asks the {@code Gate}, which
 *       alone decides whether "absent" may be believed; {@code ValueFinder} decides whether a value meets the
 *       {@code Freshness} of the call's {@code CallFences}. If it takes a load, the call joins the key's
 *       {@code SharedLoad} in {@code LoadCoordinator}, which holds a {@code LoadLease}. {@code SpotCheckScheduler}
 *       picks denied keys to load all the same, and {@code RejectionCheck} follows up one that has a row.
 *       {@code ReplicaPolicy} says when a load may read a replica, {@code ReloadTimeout} how long an old value's load
 *       is waited for, and {@code LoaderLagDetector} notices a loader that lags.
 *   <dt>A cache's entries in Redis
 *   <dd>{@code EntryStore} calls the scripts, {@code ScriptlessReader} spares a hit the script, and
 *       {@code EncodingTracker} knows how keys are hashed. {@code CacheClearer} drops them all.
 *   <dt>What a process knows of a filter
 *   <dd>{@code Feed} hears the daemon, and keeps the {@code Mirror} of the bits and the {@code NearCache} of values
 *       current. {@code Fence} asks the daemon how far Redis must have come, and {@code Visibility} knows which changes
 *       have settled. {@code KnownWrites} and {@code Announcements} know which writes a read must show.
 *       {@code StatsReporter} sends the daemon the caches' counts. {@code CacheDoubt} stops a cache's rejections once
 *       one has proved wrong.
 *   <dt>The limits of a process
 *   <dd>{@code LoadCap}, {@code KeyRateLimiter}, {@code TokenBucket} and {@code MemoryBudget}.
 *   <dt>Plain data
 *   <dd>{@code Key}, {@code Slot}, {@code Value}, {@code ValueLabel}, {@code KeyState}, {@code CacheSettings} and
 *       {@code ProcessSettings}.
 * </dl>
 *
 * <p>Time comes from {@code Timers} and Redis from a {@code Backend}, so a test can replace both. The {@code Redis*}
 * classes are the real link, and the {@code Memory*} link and store stand in for it. {@code DefaultCodec} and the
 * {@code Codec*} classes turn values into bytes, and {@code Immutables} says which need no copy.
 */
@NullMarked
package io.bloomgate.sdk;

import org.jspecify.annotations.NullMarked;
