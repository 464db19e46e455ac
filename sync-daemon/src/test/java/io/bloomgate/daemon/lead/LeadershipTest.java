package io.bloomgate.daemon.lead;

import static io.bloomgate.daemon.source.connection.ServerStream.Contact.CONNECTING;
import static io.bloomgate.daemon.source.connection.ServerStream.Contact.CUT_OFF;
import static io.bloomgate.daemon.source.connection.ServerStream.Contact.STREAMING;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Ticker;
import io.bloomgate.daemon.source.connection.ServerStream.Contact;
import java.time.Duration;
import java.util.concurrent.CompletionException;
import org.junit.jupiter.api.Test;

class LeadershipTest {
    private Duration now = Duration.ZERO;
    private boolean anotherHolds;
    private boolean redisIsDown;
    private Contact declared;

    private final Leadership leadership = new Leadership(new FakeLeases(), new Ticker() {
        @Override
        public long read() {
            return now.toNanos();
        }
    });

    @Test
    void aDaemonThatStartsAloneLeadsAtOnce() {
        assertThat(leadership.contend(CONNECTING)).isTrue();
        assertThat(leadership.interval()).isLessThan(Leases.LENGTH.dividedBy(3));
    }

    @Test
    void aStandbyGivesTheLeaderTimeToRenewALeaseThatAFlushHasEnded() {
        standBy();
        anotherHolds = false;

        assertLeadsAfter(Leadership.GRACE);
        assertThat(Leadership.GRACE).isGreaterThan(Leadership.RENEWAL_INTERVAL);
    }

    @Test
    void andLongerAfterAnOutageOfRedis() {
        standBy();
        failOnce();
        anotherHolds = false;

        assertLeadsAfter(Leadership.GRACE_AFTER_OUTAGE);
    }

    @Test
    void aLeaderGoesOnThroughAnOutageOfRedis() {
        leadership.contend(STREAMING);
        failOnce();

        assertThat(leadership.contend(STREAMING)).isTrue();
    }

    @Test
    void aLeaderThatWasDeposedWaitsLikeAnyStandby() {
        leadership.contend(STREAMING);
        now = now.plusMinutes(1);
        standBy();
        anotherHolds = false;

        assertLeadsAfter(Leadership.GRACE);
    }

    @Test
    void aLeaderOffersTheLeadOnlyWhileItHasBeenCutOffForSomeTime() {
        leadership.contend(STREAMING);
        now = now.plus(Leadership.PATIENCE).minusMillis(1);
        leadership.contend(CUT_OFF);
        assertThat(declared).isEqualTo(CONNECTING);

        now = now.plusMillis(1);
        assertThat(leadership.contend(CUT_OFF)).isTrue();
        assertThat(declared).isEqualTo(CUT_OFF);

        leadership.contend(STREAMING);
        assertThat(declared).isEqualTo(STREAMING);
    }

    private void standBy() {
        anotherHolds = true;
        assertThat(leadership.contend(STREAMING)).isFalse();
    }

    private void failOnce() {
        redisIsDown = true;
        assertThatThrownBy(() -> leadership.contend(STREAMING)).isInstanceOf(CompletionException.class);
        redisIsDown = false;
    }

    private void assertLeadsAfter(Duration wait) {
        now = now.plus(wait).minusMillis(1);
        assertThat(leadership.contend(STREAMING)).isFalse();
        now = now.plusMillis(1);
        assertThat(leadership.contend(STREAMING)).isTrue();
    }

    private final class FakeLeases implements Leases {
        @Override
        public Outcome take(boolean alsoIfLapsed, Contact contact) {
            if (!renew(contact)) {
                return Outcome.HELD;
            }
            return alsoIfLapsed ? Outcome.MINE : Outcome.LAPSED;
        }

        @Override
        public boolean renew(Contact contact) {
            if (redisIsDown) {
                throw new CompletionException(new IllegalStateException("down"));
            }
            declared = contact;
            return !anotherHolds;
        }
    }
}
