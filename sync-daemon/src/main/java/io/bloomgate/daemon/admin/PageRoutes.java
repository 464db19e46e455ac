package io.bloomgate.daemon.admin;

import com.google.common.io.Resources;
import io.bloomgate.daemon.metrics.Trends;
import io.bloomgate.daemon.operate.StatusReader;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.impl.MimeMapping;
import io.vertx.ext.web.Router;
import jakarta.enterprise.event.Observes;
import jakarta.inject.Singleton;
import java.io.IOException;
import java.util.List;

/** The status page's files, and the data that it shows. */
@Singleton
class PageRoutes {

    private static final String INDEX = "index.html";
    private static final List<String> FILES = List.of(
            INDEX,
            "icon.svg",
            "page.css",
            "page.js",
            "banner.js",
            "caches.js",
            "chart.js",
            "daemon.js",
            "dom.js",
            "filters.js",
            "format.js",
            "lookup.js",
            "mode.js",
            "reads.js",
            "rebuilds.js");

    private static String pathOf(String file) {
        return file.equals(INDEX) ? "/" : "/" + file;
    }

    static boolean isPageFile(String path) {
        return FILES.stream().map(PageRoutes::pathOf).anyMatch(path::equals);
    }

    void register(@Observes Router router, StatusReader statusReader, Trends trends) throws IOException {
        for (String file : FILES) {
            byte[] content = Resources.toByteArray(Resources.getResource(PageRoutes.class, "/page/" + file));
            String type = MimeMapping.getMimeTypeForFilename(file) + "; charset=utf-8";
            router.get(pathOf(file))
                    .handler(context ->
                            context.response().putHeader("Content-Type", type).end(Buffer.buffer(content)));
        }
        router.get("/status").handler(context -> context.json(statusReader.read()));
        router.get("/trends/:filter")
                .handler(context -> trends.of(context.pathParam("filter"))
                        .ifPresentOrElse(
                                context::json,
                                () -> context.response().setStatusCode(404).end()));
    }
}
