package io.bloomgate.sdk.internal.selfcheck;

import io.bloomgate.sdk.Route;
import io.bloomgate.sdk.internal.gate.FreshnessPolicy;
import io.bloomgate.sdk.internal.gate.Gate;
import io.bloomgate.sdk.internal.load.LoadCoordinator;
import io.bloomgate.sdk.internal.load.LoadTask;
import io.bloomgate.sdk.internal.load.SharedLoad;
import io.bloomgate.sdk.internal.model.Slot;
import io.bloomgate.sdk.internal.model.Value;
import io.bloomgate.sdk.internal.store.EntryStore;
import io.bloomgate.sdk.internal.tables.LoadReads;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;

/**
 * Runs the loads and the fences that an {@link Audit} needs.
 *
 * @param decodes false for a value that another codec has stored, which differs from a load without being wrong
 */
public record AuditCheck(
        Audit audit,
        EntryStore entries,
        Gate gate,
        FreshnessPolicy policy,
        LoadCoordinator loads,
        Predicate<Value> decodes) {

    /** Begins a load that stores nothing, if this hit is to be audited. */
    public Optional<CompletableFuture<SharedLoad.Outcome>> begin(
            Slot slot, Value entry, boolean isNotFound, LoadTask load) {
        // A snapshot that is not clearly newer than the entry could differ from it by being the older one.
        boolean canJudge = !load.isNested()
                && load.snapshotAt().stream()
                        .allMatch(began -> entry.nanosSinceLoad(began) > Audit.LEAST_AGE.toNanos() / 2);
        return audit.take(slot, entry, isNotFound).filter(trial -> canJudge).map(trial -> {
            CompletableFuture<SharedLoad.Outcome> outcome = loads.alone(slot, load, LoadCoordinator.Reason.RETRY);
            outcome.thenAccept(ended -> {
                if (ended instanceof SharedLoad.Unshared own
                        && own.failure() == null
                        && load.isShareable()
                        && !tookOldOnPurpose(load)
                        && (isNotFound || decodes.test(entry))) {
                    trial.compareWith(
                            own.row(), () -> outlastsFence(slot, entry), () -> entries.invalidate(slot.key()));
                }
            });
            return outcome;
        });
    }

    private static boolean tookOldOnPurpose(LoadTask load) {
        LoadReads reads = load.reads(Route.PRIMARY);
        return reads != null && reads.tookOldOnPurpose();
    }

    private CompletableFuture<Boolean> outlastsFence(Slot slot, Value entry) {
        return gate.check(slot, policy.beginFresh(null), Value.UNLABELLED)
                .decide()
                .thenApply(verdict -> {
                    Value held = verdict instanceof Gate.Found found
                            ? found.value()
                            : verdict instanceof Gate.Absent absent ? absent.marker() : null;
                    return held != null && held.label().equals(entry.label());
                });
    }
}
