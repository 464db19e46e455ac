package io.bloomgate.spring;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.util.unit.DataSize;

/**
 * The settings under {@code bloomgate}. One that is null keeps the SDK's default.
 *
 * @param keyPrefix First part of every key and channel, as the daemon has it; bloomgate by default.
 * @param maxConcurrentLoads How many loaders may run at once; 32 by default.
 * @param unconfirmedLoadsPerSecond How many keys that are not in the filter may be loaded each second while no fence
 *     confirms it; 100 by default.
 * @param loadsPerKeyPerSecond How often one key may be loaded each second; 20 by default.
 * @param mirrorSize Memory for copies of the filters; 64MB by default.
 * @param nearCacheSize Memory for values; 32MB by default.
 * @param fenceWait How long a negative answer waits for its fence; 100ms by default.
 * @param redisTimeout How long Redis may take over a command; 1s by default.
 * @param degradedStatus Health status while Redis or a daemon is down. Spring leaves an unknown status out of the
 *     overall one; DOWN takes the service out of rotation.
 * @param caches The caches that the annotations may name.
 */
@ConfigurationProperties("bloomgate")
public record BloomgateProperties(
        @Nullable String keyPrefix,
        @Nullable Integer maxConcurrentLoads,
        @Nullable Integer unconfirmedLoadsPerSecond,
        @Nullable Integer loadsPerKeyPerSecond,
        @Nullable DataSize mirrorSize,
        @Nullable DataSize nearCacheSize,
        @Nullable Duration fenceWait,
        @Nullable Duration redisTimeout,
        @DefaultValue("DEGRADED") String degradedStatus,
        @DefaultValue Map<String, Cache> caches) {
    /**
     * The settings of one cache.
     *
     * @param filter Name of the daemon's filter. Without one, an entry ends when any table that its load read changes.
     * @param ttl How long a value is kept; 1h by default.
     * @param notFoundTtl How long a "not found" is cached; 5m by default.
     * @param deadline The longest that a call takes; 5s by default.
     * @param tolerateLag Rejections do not wait for a fence, and a row younger than this may be called absent.
     * @param fresh Every read is fresh: it waits for a fence, and is never stale.
     * @param maxStaleness How old a value may get while no daemon confirms it; 10s by default.
     * @param ignoreTables Tables whose changes end no entry, though a load has read them; * for all.
     * @param routesByHint The data source goes by Route.current(), so that loads can be sent to replicas.
     * @param notFoundException What the method throws for a missing row, if its name or status does not say so.
     * @param missingIf Expression that is true of a result which stands for a missing row, as #result.code == 404.
     * @param valueType Class of the values, where the method's return type does not give it.
     * @param codec Name of a Codec bean that replaces the default codec.
     */
    public record Cache(
            @Nullable String filter,
            @Nullable Duration ttl,
            @Nullable Duration notFoundTtl,
            @Nullable Duration deadline,
            @Nullable Duration tolerateLag,
            boolean fresh,
            @Nullable Duration maxStaleness,
            @DefaultValue List<String> ignoreTables,
            boolean routesByHint,
            @Nullable Class<? extends Exception> notFoundException,
            @Nullable String missingIf,
            @Nullable Class<?> valueType,
            @Nullable String codec) {}
}
