package io.bloomgate.benchmark;

import com.github.shyiko.mysql.binlog.BinaryLogClient;
import com.github.shyiko.mysql.binlog.event.WriteRowsEventData;
import io.bloomgate.testkit.Database;
import io.bloomgate.testkit.Loopback;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;

/** The binlog client under Debezium, which decodes each inserted row and does nothing with it. */
final class BareBinlogClient implements Closeable {
    private final BinaryLogClient client;
    private final AtomicLong rows = new AtomicLong();

    BareBinlogClient(PostTable table) throws IOException, TimeoutException {
        client = new BinaryLogClient(Loopback.HOST, table.database().port(), Database.USER, Database.PASSWORD);
        client.registerEventListener(event -> {
            if (event.getData() instanceof WriteRowsEventData inserted) {
                rows.addAndGet(inserted.getRows().size());
            }
        });
        client.connect(Duration.ofMinutes(1).toMillis());
    }

    long rows() {
        return rows.get();
    }

    @Override
    public void close() throws IOException {
        client.disconnect();
    }
}
