package io.bloomgate.daemon.source.dispatch;

import static io.bloomgate.daemon.source.binlog.RowEvent.Change.DELETE;
import static io.bloomgate.daemon.source.binlog.RowEvent.Change.INSERT;

import com.google.common.base.Ticker;
import com.google.common.collect.ImmutableMap;
import io.bloomgate.daemon.config.FilterSpec;
import io.bloomgate.daemon.config.JoinSpec;
import io.bloomgate.daemon.config.TableName;
import io.bloomgate.daemon.config.TablePattern;
import io.bloomgate.daemon.filter.BinlogPosition;
import io.bloomgate.daemon.filter.ChangedKey;
import io.bloomgate.daemon.filter.Checkpoint;
import io.bloomgate.daemon.source.binlog.CellFormat;
import io.bloomgate.daemon.source.binlog.Wire;
import io.bloomgate.daemon.source.dependents.DependentSearch;
import io.bloomgate.daemon.source.dependents.Link;
import io.bloomgate.daemon.source.dependents.RowQuery;
import io.bloomgate.daemon.source.keys.KeyColumn;
import io.bloomgate.daemon.source.keys.TableKey;
import io.bloomgate.daemon.source.schema.CascadingForeignKey;
import io.bloomgate.daemon.source.schema.Column;
import io.bloomgate.daemon.source.schema.FilterSchema;
import io.bloomgate.daemon.source.schema.ForeignKeyGraph;
import io.bloomgate.daemon.source.schema.JoinStep;
import io.bloomgate.daemon.source.schema.JoinedTables;
import io.bloomgate.daemon.source.schema.LinkColumn;
import io.bloomgate.daemon.source.schema.RowLayout;
import io.bloomgate.daemon.source.schema.TableSchema;
import io.bloomgate.daemon.source.server.ServerInfo;
import io.bloomgate.daemon.source.visibility.ChangeClock;
import io.bloomgate.daemon.source.visibility.PrimaryVisibility;
import io.bloomgate.format.IntegerKey;
import io.bloomgate.format.KeyEncoding;
import io.bloomgate.format.KeyHash;
import io.bloomgate.format.Tables;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Queue;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * A dispatcher with one filter, on {@code blog.posts}, its shards and {@code 目录_*}. It notes what the filter is told.
 */
final class DispatcherRig implements ChangeListener, ChangeSink {
    static final ServerInfo SERVER = new ServerInfo("a", 1, false, false);
    static final BinlogPosition START = new BinlogPosition("binlog.1", 100);
    static final KeyHash ALL_TABLES = Tables.key("*");
    private static final int BYTES_TO_LATE_CHECKPOINT = 10_000;

    final EventDispatcher dispatcher;
    final PrimaryVisibility visibilityOfTables;
    final Wire wire;
    final Subscription subscription;
    final Queue<Subscription> toInspect = new ArrayDeque<>();
    final List<String> distrust = new ArrayList<>();
    final List<String> clears = new ArrayList<>();
    final List<KeyHash> added = new ArrayList<>();
    final List<KeyHash> evicted = new ArrayList<>();
    final List<TableName> seenTables = new ArrayList<>();

    /** What the filter of tables is told: a {@link Tables#key}, or {@link #ALL_TABLES}. */
    final List<KeyHash> tableChanges = new ArrayList<>();

    /** The changes that the filter has yet to be given. They gather only while it lags. */
    final Queue<FilterStep> waiting = new ArrayDeque<>();

    boolean lags;
    int hurries;
    boolean evicts = true;
    boolean isCertain;
    int restarts;
    BinlogPosition checkpoint = START;

    /** {@code inspectedAt}: beyond the start for a replay. */
    DispatcherRig(FilterSchema first, BinlogPosition inspectedAt) {
        this(first, inspectedAt, List.of(), START);
    }

    private DispatcherRig(FilterSchema first, BinlogPosition inspectedAt, List<JoinSpec> joins, BinlogPosition from) {
        Checkpoint start = new Checkpoint("a", START, 0);
        dispatcher = new EventDispatcher(
                SERVER,
                true,
                start,
                START,
                new PrimaryVisibility(new ChangeClock(Ticker.systemTicker()), Duration.ofSeconds(10)),
                List.of(pattern("ops", "*")),
                this);
        dispatcher.askQuestionsOf(toInspect::add, () -> {});
        visibilityOfTables = dispatcher.visibility().twin();
        dispatcher.followTables(new NotedTables(), visibilityOfTables);
        wire = new Wire(dispatcher, START.offset());
        List<TablePattern> tables =
                List.of(pattern("blog", "posts"), pattern("blog", "posts_*"), pattern("blog", "目录_*"));
        subscription = dispatcher.subscription(
                new FilterSpec(
                        "bloomgate", "posts", tables, List.of(), List.of("id"), joins, List.of(), List.of(), true),
                this,
                new Checkpoint("a", from, 0));
        subscription.schemaTracker().adopt(new InspectionResult(inspectedAt, inspectedAt, first, null));
        wire.rotate(START.file(), START.offset(), 0);
        wire.startFile();
    }

    DispatcherRig(FilterSchema first) {
        this(first, START);
    }

    /** Only the filter's settings have the join. */
    static DispatcherRig joinedTo(String table, FilterSchema first) {
        return joinedTo(table, first, START);
    }

    /** The same, but the stream starts before the filter's checkpoint, and gets there by {@link #passCheckpoint}. */
    static DispatcherRig beforeCheckpoint(String joinedTable, FilterSchema first) {
        return joinedTo(joinedTable, first, new BinlogPosition(START.file(), BYTES_TO_LATE_CHECKPOINT));
    }

    void passCheckpoint() {
        run("SAVEPOINT " + "a".repeat(BYTES_TO_LATE_CHECKPOINT));
    }

    private static DispatcherRig joinedTo(String table, FilterSchema first, BinlogPosition from) {
        JoinSpec join =
                new JoinSpec(pattern("blog", table), List.of("post"), pattern("blog", "posts"), List.of("id"), null);
        return new DispatcherRig(first, START, List.of(join), from);
    }

    /** Posts whose second column, {@code parent}, is joined to the first of an author's two, {@code id}. */
    static DispatcherRig joinedToAuthors() {
        JoinSpec join = new JoinSpec(
                pattern("blog", "authors"), List.of("id"), pattern("blog", "posts"), List.of("parent"), null);
        return new DispatcherRig(postsWithAuthors(), START, List.of(join), START);
    }

    static FilterSchema postsWithAuthors() {
        CascadingForeignKey columns = cascade("posts", "authors");
        JoinStep step = new JoinStep(
                Map.of(columns.parent(), columns.referenced()), Map.of(columns.child(), columns.columns()), null, null);
        JoinedTables joins = new JoinedTables(List.of(step), Map.of(name("authors"), table("authors", "id", "age")));
        return inspection(joins, List.of(), table("posts", "id", "parent"));
    }

    private static TablePattern pattern(String schema, String table) {
        return new TablePattern(
                new TablePattern.Name(schema, false), new TablePattern.Name(table, table.contains("*")));
    }

    static TableName name(String table) {
        return new TableName("blog", table);
    }

    /** Each column is a name, which makes it a {@code bigint}, or a name and a type. */
    static TableSchema table(String name, String... columns) {
        List<Column> all = IntStream.range(0, columns.length)
                .mapToObj(index -> {
                    String[] parts =
                            (columns[index].contains(" ") ? columns[index] : columns[index] + " bigint").split(" ", 2);
                    return new Column(parts[0], index, parts[1].replaceAll("\\W.*", ""), parts[1], "", "", "", false);
                })
                .toList();
        Column id = all.stream()
                .filter(column -> column.name().equals("id"))
                .findFirst()
                .orElseThrow();
        return new TableSchema(
                name(name),
                all,
                all.size(),
                new TableKey(List.of(reader("id", id.index(), id.fullType().contains("unsigned")))),
                List.of());
    }

    /** From the child's second column, {@code parent}, to the first of the parent's two, {@code id}. */
    static CascadingForeignKey cascade(String child, String parent) {
        return new CascadingForeignKey(
                name(child),
                List.of(new LinkColumn("parent", 1, reader("parent", 1, false), false)),
                name(parent),
                List.of(new LinkColumn("id", 0, reader("id", 0, false), false)),
                new RowLayout(2, OptionalInt.empty()),
                CascadingForeignKey.Action.CASCADE,
                CascadingForeignKey.Action.CASCADE,
                true);
    }

    private static KeyColumn reader(String name, int index, boolean isUnsigned) {
        return new KeyColumn.WholeNumber(name, index, CellFormat.Kind.INTEGER, isUnsigned, isUnsigned);
    }

    static FilterSchema inspection(List<CascadingForeignKey> cascades, TableSchema... tables) {
        return inspection(JoinedTables.NONE, cascades, tables);
    }

    private static FilterSchema inspection(
            JoinedTables joins, List<CascadingForeignKey> cascades, TableSchema... tables) {
        return new FilterSchema(
                SERVER,
                Arrays.stream(tables).collect(ImmutableMap.toImmutableMap(TableSchema::name, table -> table)),
                Set.of(),
                joins,
                new ForeignKeyGraph(SERVER, List.of(tables), joins, cascades, Set.of()),
                KeyEncoding.INTEGER,
                Set.of(),
                null);
    }

    static FilterSchema posts(String... columns) {
        return inspection(List.of(), table("posts", columns));
    }

    static KeyHash key(long id) {
        return KeyEncoding.INTEGER.hash(IntegerKey.encode(id));
    }

    BinlogPosition here() {
        return new BinlogPosition(START.file(), wire.offset());
    }

    BinlogPosition fencesPass() {
        return dispatcher.progress().reached().position();
    }

    void run(String sql) {
        wire.statement(sql, Wire.UTF8);
    }

    void insert(String table, long... row) {
        wire.change(INSERT, table, row);
    }

    void delete(String table, long... row) {
        wire.change(DELETE, table, row);
    }

    /** Runs the search that waits on these tables. {@code end}: of the binlog after it. */
    void search(RowQuery.Source tables, BinlogPosition end) throws SQLException, InterruptedException {
        DependentSearch search = dispatcher.takeSearches().get(subscription);
        search.run(Link.Kind.CASCADE, dispatcher.recentRowsOf(subscription).addedTo(tables));
        search.run(Link.Kind.JOIN, tables);
        dispatcher.answer(subscription, () -> subscription.dependents().finish(search, end));
    }

    /** Answers the inspection that the dispatcher has asked for. */
    void inspect(FilterSchema found) throws InterruptedException {
        inspect(found, here());
    }

    void inspect(FilterSchema found, BinlogPosition began) throws InterruptedException {
        Subscription asking = toInspect.remove();
        InspectionResult answer = new InspectionResult(began, here(), found, null);
        dispatcher.answer(asking, () -> asking.schemaTracker().startRefresh().offer(answer));
    }

    @Override
    public void add(FilterStep change, int keyBytes) {
        waiting.add(change);
        if (!lags) {
            applyAll();
        }
    }

    @Override
    public void flush() {}

    @Override
    public void hurry() {
        hurries++;
    }

    void applyAll() {
        while (!waiting.isEmpty()) {
            applyOne();
        }
    }

    void applyOne() {
        try {
            waiting.remove().run();
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }

    @Override
    public boolean evicts() {
        return evicts;
    }

    @Override
    public void touched(List<ChangedKey> keys) {
        for (ChangedKey key : keys) {
            evicted.add(key.hash());
            if (key.mayBeNew()) {
                added.add(key.hash());
            }
        }
    }

    @Override
    public void reached(Checkpoint reached) {
        checkpoint = reached.position();
    }

    @Override
    public void rowsChanged(String reason) {
        clears.add(reason);
    }

    @Override
    public void missed(String reason) {
        distrust.add(reason);
    }

    @Override
    public void restarted() {
        restarts++;
    }

    @Override
    public void redefined(String reason) {
        distrust.add(reason);
    }

    @Override
    public void uncertain(String reason) {
        isCertain = false;
    }

    @Override
    public void certain() {
        isCertain = true;
    }

    @Override
    public void inspected(InspectionResult tables) {}

    @Override
    public void tableSeen(TableName table) {
        seenTables.add(table);
    }

    private final class NotedTables implements TablesSubscriber.Listener {
        @Override
        public void touched(KeyHash change) {
            tableChanges.add(change);
        }

        @Override
        public void allChanged() {
            tableChanges.add(ALL_TABLES);
        }

        @Override
        public void reached(Checkpoint reached) {}
    }
}
