package io.bloomgate.daemon.admin;

import com.google.common.base.Throwables;
import com.google.common.primitives.Longs;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.operate.Commands;
import io.bloomgate.daemon.operate.ReloadRequests;
import io.bloomgate.format.Mode;
import io.vertx.ext.web.Router;
import io.vertx.ext.web.RoutingContext;
import io.vertx.ext.web.handler.BodyHandler;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** The operator's commands over HTTP. Each answers with JSON when it is done, or with 409 and the reason. */
@Singleton
class CommandRoutes {
    private static final int CONFLICT = 409;
    private static final int TOO_LARGE = 413;
    private static final int MAX_KEY_BYTES = 16 << 10;

    void register(@Observes Router router, Commands commands, ReloadRequests reloads) {
        router.post("/reload").handler(context -> answer(context, reloads::reload));
        router.post("/rebuild/:filter").handler(context -> answer(context, () -> commands.rebuild(filter(context))));
        router.post("/cancel/:filter")
                .handler(context -> answer(context, () -> commands.cancel(filter(context), hold(context))));
        router.post("/verify/:filter")
                .handler(context -> answer(context, () -> endedByHangUp(context, commands.verify(filter(context)))));
        router.get("/verify/:filter").handler(context -> context.json(commands.verifyProgress(filter(context))));
        router.post("/explain/:filter")
                .handler(BodyHandler.create(false).setBodyLimit(MAX_KEY_BYTES))
                .handler(context -> answer(context, () -> commands.explain(filter(context), key(context))))
                .failureHandler(CommandRoutes::refuseLongKey);
        router.post("/drop/:filter")
                .handler(BodyHandler.create(false).setBodyLimit(MAX_KEY_BYTES))
                .handler(context -> answer(context, () -> commands.drop(filter(context), key(context))))
                .failureHandler(CommandRoutes::refuseLongKey);
        router.post("/purge/:filter").handler(context -> answer(context, () -> commands.purge(filter(context))));
        router.get("/purge/:filter").handler(context -> context.json(commands.purgeProgress(filter(context))));
        router.postWithRegex("/mode/(?<filter>[^/]+)/(?<mode>off|shadow|enforce)")
                .handler(context -> answer(
                        context, () -> commands.switchMode(filter(context), Mode.parse(context.pathParam("mode")))));
    }

    private static String filter(RoutingContext context) {
        return context.pathParam("filter");
    }

    private static String key(RoutingContext context) {
        return Objects.requireNonNullElse(context.body().asString("UTF-8"), "");
    }

    private static void refuseLongKey(RoutingContext context) {
        if (context.statusCode() == TOO_LARGE) {
            refuse(context, new Refusal("A key has at most " + MAX_KEY_BYTES + " bytes."));
        } else {
            context.next();
        }
    }

    private static <T> CompletableFuture<T> endedByHangUp(RoutingContext context, CompletableFuture<T> work) {
        context.addEndHandler(ended -> work.cancel(true));
        return work;
    }

    private static Duration hold(RoutingContext context) {
        String given = context.queryParams().get("hold");
        if (given == null) {
            return Commands.DEFAULT_HOLD;
        }
        Long seconds = Longs.tryParse(given);
        if (seconds == null || seconds < 0 || seconds > Commands.LONGEST_HOLD.toSeconds()) {
            throw new Refusal("hold must be a number of seconds up to " + Commands.LONGEST_HOLD.toSeconds() + ".");
        }
        return Duration.ofSeconds(seconds);
    }

    private static void answer(RoutingContext context, Supplier<CompletableFuture<?>> command) {
        try {
            command.get().whenComplete((result, failure) -> {
                if (context.response().closed()) {
                    return;
                }
                if (failure == null) {
                    context.json(result);
                } else {
                    refuse(context, Throwables.getRootCause(failure));
                }
            });
        } catch (Refusal e) {
            refuse(context, e);
        }
    }

    private static void refuse(RoutingContext context, Throwable reason) {
        context.response()
                .setStatusCode(CONFLICT)
                .putHeader("Content-Type", "text/plain; charset=utf-8")
                .end(String.valueOf(reason.getMessage()));
    }
}
