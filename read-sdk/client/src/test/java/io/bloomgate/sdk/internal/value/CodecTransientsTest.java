package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.assertMiss;
import static io.bloomgate.sdk.internal.value.CodecChecks.assertRefusedAtLoad;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static io.bloomgate.sdk.internal.value.CodecChecks.elsewhere;
import static io.bloomgate.sdk.internal.value.CodecChecks.here;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.annotation.JsonSerialize;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableListMultimap;
import java.io.IOException;
import java.io.ObjectInputStream;
import java.io.ObjectOutputStream;
import java.io.Serializable;
import java.net.InetSocketAddress;
import java.time.LocalDate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.junit.jupiter.api.Test;

/** The default codec stores no more of a transient field than Java's serialization would. */
@SuppressWarnings({"UnusedVariable", "UnusedMethod", "serial"}) // Fields and hooks are used by reflection.
class CodecTransientsTest {
    private static final String SECRET = "hunter2";

    private static <V> V copyWithoutTheSecret(V value) throws Exception {
        assertThat(new String(codec(value.getClass()).encode(value), ISO_8859_1))
                .doesNotContain(SECRET);
        return elsewhere(value);
    }

    static class Login {
        String name = "ann";
        transient String password;
        transient Lock lock = new ReentrantLock();

        public String getPassword() {
            return password;
        }
    }

    static class FinalLogin {
        final transient String password;

        FinalLogin(String password) {
            this.password = password;
        }
    }

    @Test
    void aTransientFieldIsLeftAsTheConstructorSetsIt() throws Exception {
        Login login = new Login();
        login.password = SECRET;

        Login copy = copyWithoutTheSecret(login);
        assertThat(copy.password).isNull();
        assertThat(copy.lock).isNotNull().isNotSameAs(login.lock);
        assertThat(copyWithoutTheSecret(new FinalLogin(SECRET)).password).isNull();
    }

    static class Session implements Serializable {
        transient String password;
        transient LocalDate expires;
        transient int visits;

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.defaultWriteObject();
            out.writeObject(expires);
            out.writeInt(visits);
        }

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            expires = (LocalDate) in.readObject();
            visits = in.readInt();
        }
    }

    @Test
    void aClassThatSerializesByHandKeepsOnlyWhatItWrites() throws Exception {
        Session session = new Session();
        session.password = SECRET;
        session.expires = LocalDate.of(2024, 2, 29);
        session.visits = 3;

        Session copy = copyWithoutTheSecret(session);
        assertThat(copy.password).isNull();
        assertThat(copy.expires).isEqualTo(session.expires);
        assertThat(copy.visits).isEqualTo(3);
    }

    static class Tree implements Serializable {
        final List<Tree> children = new ArrayList<>();
        transient Tree parent;
        transient String password = "";

        private void readObject(ObjectInputStream in) throws IOException, ClassNotFoundException {
            in.defaultReadObject();
            children.forEach(child -> child.parent = this);
        }
    }

    @Test
    void aClassThatRebuildsItsTransientFieldsDoesSoInTheCopyAlone() throws Exception {
        Tree root = new Tree();
        root.password = SECRET;
        root.children.add(new Tree());
        root.children.get(0).parent = root;

        Tree copy = copyWithoutTheSecret(root);
        assertThat(copy.children.get(0).parent).isSameAs(copy);
        assertThat(root.children.get(0).parent).isSameAs(root);
    }

    @Test
    void guavasCollectionsWhoseStateIsTransientComeBackEqual() throws Exception {
        ImmutableListMultimap<String, Long> multimap = ImmutableListMultimap.of("a", 1L, "a", 2L);
        for (Object value :
                List.of(multimap, ArrayListMultimap.create(multimap), HashMultiset.create(List.of("a", "a")))) {
            assertThat(elsewhere(value)).isEqualTo(value);
        }
    }

    static class Replaced implements Serializable {
        transient String state;

        private Object writeReplace() {
            return state;
        }
    }

    static class ByProxy implements Serializable {
        transient String state;
        transient String password;

        private record Stored(String state) implements Serializable {}

        static class Proxy implements Serializable {
            Stored stored;

            private Object readResolve() {
                ByProxy copy = new ByProxy();
                copy.state = stored.state();
                return copy;
            }
        }

        private Object writeReplace() {
            Proxy proxy = new Proxy();
            proxy.stored = new Stored(state);
            return proxy;
        }
    }

    @Test
    void aClassThatReplacesItselfKeepsOnlyWhatItsReplacementHolds() throws Exception {
        ByProxy value = new ByProxy();
        value.state = "state";
        value.password = SECRET;

        ByProxy copy = here(ByProxy.class, value);
        assertThat(copy.state).isEqualTo("state");
        assertThat(copy.password).isNull();
    }

    static class ByPutFields implements Serializable {
        transient String state;

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.putFields().put("state", state);
        }

        private void readObject(ObjectInputStream in) {}
    }

    @Test
    void stateThatIsWrittenInAWayThatTheCodecCannotFollowIsRefused() {
        Replaced replaced = new Replaced();
        replaced.state = "state";
        assertRefusedAtLoad(Replaced.class, replaced, "Replaced has transient fields", "writeReplace");
        assertRefusedAtLoad(ByPutFields.class, new ByPutFields(), "ByPutFields.writeObject()");
    }

    /** Jackson writes it, since the address cannot be copied. */
    @JsonSerialize
    static class Server {
        public InetSocketAddress address = InetSocketAddress.createUnresolved("db", 80);
        private transient String password;

        public String getPassword() {
            return password;
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Server that && address.equals(that.address);
        }

        @Override
        public int hashCode() {
            return address.hashCode();
        }
    }

    @Test
    void jacksonLeavesItOutTooThoughItHasAGetter() throws Exception {
        Server server = new Server();
        server.password = SECRET;
        assertThat(copyWithoutTheSecret(server)).isEqualTo(server);
    }

    static class Sku {
        private final String code;
        private final boolean hashesLazily;
        private transient int hash;

        Sku(String code, boolean hashesLazily) {
            this.code = code;
            this.hashesLazily = hashesLazily;
            this.hash = code.hashCode();
        }

        @Override
        public boolean equals(Object other) {
            return other instanceof Sku that && code.equals(that.code);
        }

        @Override
        public int hashCode() {
            if (hash == 0 && hashesLazily) {
                hash = code.hashCode();
            }
            return hash;
        }
    }

    record Stock(Map<Sku, Integer> counts) {}

    @Test
    void aCachedHashIsComputedAgainOrTheValueIsRefused() throws Exception {
        Sku lazy = new Sku("a", true);
        assertThat(elsewhere(new Stock(Map.of(lazy, 3))).counts().get(lazy)).isEqualTo(3);
        assertRefusedAtLoad(Stock.class, new Stock(Map.of(new Sku("a", false), 3)), "Stock.counts[key].hash");
    }

    static class EqualByToken {
        transient String token;

        @Override
        public boolean equals(Object other) {
            return other instanceof EqualByToken that && Objects.equals(token, that.token);
        }

        @Override
        public int hashCode() {
            return 0;
        }
    }

    static class NoBlankConstructor {
        final transient Lock lock = new ReentrantLock();

        NoBlankConstructor(long id) {}
    }

    static class OwnMonitor {
        final transient Object monitor = new Object();

        OwnMonitor(long id) {}
    }

    abstract static class AggregateRoot {
        final transient List<Object> events = new ArrayList<>();
    }

    static class Order extends AggregateRoot {
        Order(long id) {}
    }

    @Test
    void aSuperclassesConstructorSetsItsOwn() throws Exception {
        assertThat(elsewhere(new Order(1)).events).isEmpty();
    }

    abstract static class Counted {
        int size;
    }

    static class Bag extends Counted implements Serializable {
        transient float weight;

        void add(float more) {
            size++;
            weight += more;
        }

        private void writeObject(ObjectOutputStream out) throws IOException {
            out.writeFloat(weight);
        }

        private void readObject(ObjectInputStream in) throws IOException {
            add(in.readFloat());
        }
    }

    @Test
    void aHookDoesNotAddToWhatTheCodecHasKeptItself() throws Exception {
        Bag bag = new Bag();
        bag.add(1.5f);

        assertThat(elsewhere(bag)).usingRecursiveComparison().isEqualTo(bag);
    }

    @Test
    void aValueWhoseCopyNeedsTheFieldIsRefused() {
        assertRefusedAtLoad(OwnMonitor.class, new OwnMonitor(1), "OwnMonitor.monitor");
        EqualByToken value = new EqualByToken();
        value.token = SECRET;
        assertRefusedAtLoad(EqualByToken.class, value, "EqualByToken.token", "transient");
        assertRefusedAtLoad(NoBlankConstructor.class, new NoBlankConstructor(1), "NoBlankConstructor.lock");
    }

    static class Pair {
        transient String first = "a";
        String second = "b";
    }

    static class Swapped {
        String first;
        transient String second;
    }

    @Test
    void anEntryWithOtherFieldsLeftOutIsAMiss() throws Exception {
        assertMiss(Swapped.class, codec(Pair.class).encode(new Pair()));
    }
}
