package io.bloomgate.daemon.cli;

import io.bloomgate.daemon.Deployment;
import io.bloomgate.daemon.config.Refusal;
import io.bloomgate.daemon.operate.Purge;
import io.bloomgate.daemon.redis.RedisLink;
import io.bloomgate.format.Layout;
import io.bloomgate.format.Tables;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongSupplier;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
        name = "purge",
        description =
                "Drops a filter's cached entries. If the filter is no longer configured, removes all its keys from Redis.")
final class PurgeCommand implements Runnable {
    @ParentCommand
    Main main = new Main();

    @Parameters(index = "0", paramLabel = "FILTER", description = "The filter, which need not be in the configuration.")
    String filter = "";

    @Override
    public void run() {
        try {
            Layout.checkName("filter", filter);
        } catch (IllegalArgumentException e) {
            throw new Refusal(String.valueOf(e.getMessage()));
        }
        AdminClient daemon = main.daemon();
        if (keepsFilter(daemon)) {
            purgeEntries(daemon);
        } else {
            main.configFile().checkAndUse();
            InQuarkus.runBeside(main.output(), beans -> {
                Deployment deployment = beans.deployment().get();
                // Its daemon may only be restarting, and would lose the filter's owner record and switched mode.
                if (deployment.specs.stream().anyMatch(source -> source.filter().equals(filter))) {
                    throw new Refusal(
                            "The configuration names the filter '" + filter
                                    + "', and no daemon here keeps it. To drop its cached entries, start the daemon. To retire it, take it out of the configuration.");
                }
                try (RedisLink redis = deployment.connectToRedis()) {
                    purgeEverything(new Purge(redis, new Layout(deployment.settings.keyPrefix(), filter)));
                    return 0;
                }
            });
        }
    }

    private boolean keepsFilter(AdminClient daemon) {
        try {
            return daemon.filters(null).contains(filter) || filter.equals(Tables.FILTER);
        } catch (NoDaemon e) {
            return false;
        }
    }

    private void purgeEntries(AdminClient daemon) {
        CompletableFuture<Purge.Result> purge = daemon.purge(filter);
        showProgress(purge, () -> daemon.purgeProgress(filter));
        Purge.Result done = daemon.await(purge);
        if (filter.equals(Tables.FILTER)) {
            main.output().line("Every table counts as changed, so each entry that follows a whole table has ended.");
        } else {
            main.output()
                    .line("%s: dropped the cached entries of %,d keys; the filter stays", filter, done.keysRemoved());
        }
        main.output().result(done);
    }

    private void purgeEverything(Purge purge) {
        CompletableFuture<Purge.Result> removal = CompletableFuture.supplyAsync(purge::everything);
        showProgress(removal, purge::removed);
        Purge.Result done = join(removal);
        if (done.keysRemoved() == 0) {
            main.output().line("%s: Redis has no such filter under this key prefix, so nothing was removed", filter);
        } else {
            main.output()
                    .line("%s: no daemon keeps it; removed all its %,d keys from Redis", filter, done.keysRemoved());
        }
        main.output().result(done);
    }

    private static Purge.Result join(CompletableFuture<Purge.Result> removal) {
        try {
            return removal.join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof Refusal refusal ? refusal : e;
        }
    }

    private void showProgress(CompletableFuture<?> purge, LongSupplier removed) {
        ProgressLine.show(
                main.output(),
                filter,
                purge,
                () -> ProgressLine.State.of(String.format(Locale.ROOT, "%,d keys removed", removed.getAsLong())));
    }
}
