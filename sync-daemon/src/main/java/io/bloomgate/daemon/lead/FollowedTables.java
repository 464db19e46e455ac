package io.bloomgate.daemon.lead;

import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.filter.FilterState;
import io.bloomgate.daemon.filter.VisibilityHorizon;
import io.bloomgate.daemon.publish.Publisher;
import io.bloomgate.daemon.source.dispatch.TablesSubscriber;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Tables;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Feeds the filter of {@link Tables} from the stream of each server, while this daemon leads.
 *
 * <p>Nothing is handed over. A new leader starts at the binlog's end and says that every table has changed, so this
 * filter never makes it replay. Its checkpoint only carries it from one binlog connection to the next.
 */
final class FollowedTables {
    private final FilterState state;
    private final Horizons horizons;
    private volatile @Nullable Publisher publisher;

    FollowedTables(int servers) {
        state = new FilterState(servers);
        horizons = new Horizons(servers);
    }

    TablesSubscriber on(int server) {
        return new OnServer(server, state.source(server));
    }

    /** Call this between two binlog connections. */
    void lead(Publisher next) {
        state.replayFrom(null);
        state.attach(next);
        publisher = next;
    }

    void stopLeading() {
        state.detach();
        publisher = null;
    }

    VisibilityHorizon horizon() {
        return horizons.latest();
    }

    private void ifLeading(Consumer<Publisher> action) {
        Optional.ofNullable(publisher).ifPresent(action);
    }

    private final class OnServer implements TablesSubscriber {
        private final int index;
        private final FilterState.Source source;

        OnServer(int index, FilterState.Source source) {
            this.index = index;
            this.source = source;
        }

        @Override
        public Optional<Checkpoint> checkpoint() {
            return publisher == null ? Optional.empty() : source.checkpoint();
        }

        @Override
        public void loseCheckpoint(String reason) {
            source.loseCheckpoint();
        }

        @Override
        public Listener subscribe(Checkpoint end) {
            if (source.checkpoint().isEmpty()) {
                // The end has been read by now, so this is dated after every change that the stream skips.
                ifLeading(Publisher::clearEntries);
            }
            ifLeading(Publisher::start);
            return new StreamedChanges(source.openInput(end));
        }

        @Override
        public void unsubscribe() {
            source.closeInput();
        }

        @Override
        public void onVisible(VisibilityHorizon next) {
            synchronized (FollowedTables.this) {
                horizons.advance(index, next).ifPresent(all -> ifLeading(leading -> leading.onVisible(all)));
            }
        }
    }

    private record StreamedChanges(FilterState.Input input) implements TablesSubscriber.Listener {
        @Override
        public void touched(KeyHash change) {
            input.touch(List.of(ChangedKey.known(change)));
        }

        @Override
        public void allChanged() {
            input.clearEntries();
        }

        @Override
        public void reached(Checkpoint checkpoint) {
            if (!input.reach(checkpoint)) {
                input.clearEntries();
            }
        }
    }
}
