package io.bloomgate.sdk.internal.value;

import static io.bloomgate.sdk.internal.value.CodecChecks.CLASS_PATH;
import static io.bloomgate.sdk.internal.value.CodecChecks.assertRefusedAtLoad;
import static io.bloomgate.sdk.internal.value.CodecChecks.call;
import static io.bloomgate.sdk.internal.value.CodecChecks.codec;
import static io.bloomgate.sdk.internal.value.CodecChecks.elsewhere;
import static io.bloomgate.sdk.internal.value.CodecChecks.here;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.File;
import java.io.PrintStream;
import java.lang.module.ModuleFinder;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Classes that Lombok and Kotlin make, and classes in a named module, through the default codec. */
class CodecLanguagesTest {
    @TempDir
    Path scratch;

    @Test
    void lombok() throws Exception {
        String source = """
                import java.math.BigDecimal;
                import java.util.List;
                import lombok.*;

                public class Samples {
                    @Value static class Price { BigDecimal amount; String currency; }

                    @Data static class Row { private long id; @Getter(AccessLevel.NONE) private String secret; }

                    @Value @Builder @EqualsAndHashCode(cacheStrategy = EqualsAndHashCode.CacheStrategy.LAZY)
                    static class Order {
                        @NonNull Price price;
                        @Singular List<Row> rows;
                        @Builder.Default String note = "none";
                        @Getter(lazy = true) String label = "order of " + price;
                    }

                    public static Object order() {
                        Row row = new Row();
                        row.setId(1);
                        row.setSecret("secret");
                        Order order = Order.builder().price(new Price(new BigDecimal("1.50"), "EUR")).row(row).note(null).build();
                        order.hashCode();
                        return order;
                    }
                }
                """;
        Path classes = CodecChecks.javac(
                scratch, Map.of("Samples.java", source), "-cp", jar("lombok"), "-processorpath", jar("lombok"));
        try (URLClassLoader loader = CodecChecks.loaderOf(classes)) {
            Object order = call(loader, "Samples", "order");
            assertThat(elsewhere(order)).isEqualTo(order).hasSameHashCodeAs(order);
        }
    }

    @Test
    void kotlin() throws Exception {
        Path source = Files.writeString(scratch.resolve("Samples.kt"), """
                @JvmInline value class Id(val raw: Long)

                sealed interface State<out T>
                object Draft : State<Nothing>
                data object Deleted : State<Nothing>
                data class Published<T>(val by: T) : State<T>

                data class Post(
                    val id: Id,
                    val parent: Id? = null,
                    val title: String? = "untitled",
                    private val views: UInt = 0u,
                    val tags: List<String> = emptyList(),
                    val flags: Set<Int> = emptySet(),
                    val extras: Map<String, Any?> = emptyMap(),
                    val states: List<State<Long>> = listOf(),
                    val span: Pair<Int, Long> = 1 to 2L,
                )

                class Slug(private val title: String) {
                    private val slug by lazy { title.lowercase() }
                    override fun toString() = slug
                }

                fun defaults() = Post(Id(1))
                fun filled() = Post(Id(2), Id(1), null, 7u, buildList { add("a") }, setOf(1),
                    buildMap { put("n", 1L); put("none", null) }, listOf(Draft, Deleted, Published(3L)))
                fun unit(): Any = Unit
                fun noList(): Any = emptyList<Post>()
                fun noSet(): Any = emptySet<Post>()
                fun noMap(): Any = emptyMap<Long, Post>()
                fun slug() = Slug("Hello")
                """);
        Class<?> compiler = Class.forName("org.jetbrains.kotlin.cli.jvm.K2JVMCompiler");
        String[] arguments = {
            source.toString(),
            "-d",
            scratch.toString(),
            "-jvm-target",
            "17",
            "-no-stdlib",
            "-no-reflect",
            "-cp",
            jar("kotlin-stdlib")
        };
        assertThat(compiler.getMethod("exec", PrintStream.class, String[].class)
                        .invoke(compiler.getConstructor().newInstance(), System.err, arguments))
                .hasToString("OK");

        try (URLClassLoader loader = CodecChecks.loaderOf(scratch)) {
            for (String sample : Set.of("defaults", "filled")) {
                Object post = call(loader, "SamplesKt", sample);
                assertThat(elsewhere(post)).isEqualTo(post);
            }
            Object unit = call(loader, "SamplesKt", "unit");
            assertThat(elsewhere(unit)).isSameAs(unit);
            assertThat(here(Object.class, unit)).isSameAs(unit);
            for (String sample : Set.of("noList", "noSet", "noMap")) {
                Object empty = call(loader, "SamplesKt", sample);
                assertThat(elsewhere(Object.class, empty)).isEqualTo(empty);
            }
            Object slug = call(loader, "SamplesKt", "slug");
            assertThat(here(slug.getClass(), slug)).hasToString("hello");
        }
    }

    @Test
    void aModuleThatOnlyExportsItsClassesIsReadThroughTheirPublicSide() throws Exception {
        String source = """
                package shop;

                public class Samples {
                    public record Item(long id, Object extra) {}

                    public static class Bean {
                        private String name;
                        public String getName() { return name; }
                        public void setName(String name) { this.name = name; }
                        @Override public String toString() { return name; }
                    }

                    public static class Secretive { private String secret; }

                    public static Object item() { return new Item(1, "text"); }
                    public static Object lossy() { return new Item(1, 2L); }
                    public static Object bean() { Bean bean = new Bean(); bean.setName("named"); return bean; }
                }
                """;
        Path classes = CodecChecks.javac(
                scratch,
                Map.of("Samples.java", source, "module-info.java", "module shop { exports shop; }"),
                "-proc:none");
        ModuleLayer boot = ModuleLayer.boot();
        ModuleLayer.Controller modules = ModuleLayer.defineModulesWithOneLoader(
                boot.configuration().resolve(ModuleFinder.of(classes), ModuleFinder.of(), Set.of("shop")),
                List.of(boot),
                getClass().getClassLoader());
        ClassLoader loader = modules.layer().findLoader("shop");

        Object item = call(loader, "shop.Samples", "item");
        assertThat(elsewhere(item)).isEqualTo(item);
        assertThat(elsewhere(call(loader, "shop.Samples", "bean"))).hasToString("named");
        assertRefusedAtLoad(item.getClass(), call(loader, "shop.Samples", "lossy"), "Item.extra");
        assertThatThrownBy(() -> codec(loader.loadClass("shop.Samples$Secretive")))
                .hasMessageContainingAll("Secretive.secret", "Open package shop");

        Class<?> secretive = loader.loadClass("shop.Samples$Secretive");
        modules.addOpens(secretive.getModule(), "shop", ObjectMapper.class.getModule());
        assertThat(elsewhere(secretive.getConstructor().newInstance())).isInstanceOf(secretive);
    }

    private static String jar(String artifact) {
        return Pattern.compile(File.pathSeparator)
                .splitAsStream(CLASS_PATH)
                .filter(entry -> new File(entry).getName().matches(artifact + "-\\d.*\\.jar"))
                .findFirst()
                .orElseThrow();
    }
}
