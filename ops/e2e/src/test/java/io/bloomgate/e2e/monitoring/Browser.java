package io.bloomgate.e2e.monitoring;

import static org.assertj.core.api.Assertions.assertThat;

import io.bloomgate.testkit.ChildProcess;
import io.bloomgate.testkit.Installed;
import io.bloomgate.testkit.Loopback;
import io.bloomgate.testkit.LoopbackHttp;
import io.bloomgate.testkit.Patient;
import io.bloomgate.testkit.Scratch;
import java.net.MalformedURLException;
import java.net.URI;
import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.openqa.selenium.By;
import org.openqa.selenium.ImmutableCapabilities;
import org.openqa.selenium.WebDriverException;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.remote.RemoteWebDriver;

/** Headless Chromium, which reaches nothing but loopback. */
final class Browser implements AutoCloseable {
    /** Another site's name, which resolves to loopback as it would after DNS rebinding. */
    static final String OTHER_SITE = "other-site.test";

    /** Not UTC, so that a time which the page has not made local shows. */
    static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

    final RemoteWebDriver driver;

    private final Scratch files = Scratch.create("browser");
    private final ChildProcess chromedriver;

    Browser() throws MalformedURLException {
        String chromium = Installed.orSkip("chromium");
        LoopbackHttp http = new LoopbackHttp(Loopback.freePort());
        chromedriver = ChildProcess.start(
                List.of(Installed.orSkip("chromedriver"), "--port=" + http.port()),
                Map.of("TMPDIR", files.path().toString(), "TZ", ZONE.getId()),
                files.resolve("driver.log"));
        chromedriver.await("it listens", () -> http.get("/status").statusCode() == 200);
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--no-first-run",
                "--no-proxy-server",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1200,1000",
                "--user-data-dir=" + files.resolve("profile"),
                "--host-resolver-rules=MAP %s %s, MAP * ~NOTFOUND, EXCLUDE %2$s, EXCLUDE localhost"
                        .formatted(OTHER_SITE, Loopback.HOST)));
        if (System.getProperty("user.name").equals("root")) {
            flags.add("--no-sandbox");
        }
        driver = new RemoteWebDriver(
                URI.create(http.url("")).toURL(),
                new ImmutableCapabilities("goog:chromeOptions", Map.of("binary", chromium, "args", flags)),
                false);
    }

    /** Loads the page afresh, even if only the fragment differs. */
    void open(String url) {
        driver.get("about:blank");
        driver.get(url);
    }

    WebElement find(String selector) {
        return driver.findElement(By.cssSelector(selector));
    }

    /** Waits until the element visibly has all these words. */
    void awaitText(String selector, String... words) {
        eventually(() -> assertThat(find(selector).getText()).contains(words));
    }

    boolean isEnabled(String selector) {
        return !"true".equals(find(selector).getDomAttribute("aria-disabled"));
    }

    void click(String selector) {
        eventually(() -> {
            assertThat(isEnabled(selector)).isTrue();
            find(selector).click();
        });
    }

    void eventually(Runnable check) {
        Patient.await("the page shows it")
                .pollInterval(Duration.ofMillis(200))
                .ignoreExceptionsInstanceOf(WebDriverException.class)
                .untilAsserted(check::run);
    }

    @Override
    public void close() {
        try {
            driver.quit();
        } finally {
            chromedriver.close();
            files.close();
        }
    }
}
