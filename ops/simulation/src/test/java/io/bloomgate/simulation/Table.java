package io.bloomgate.simulation;

import com.google.common.collect.ImmutableList;
import io.bloomgate.daemon.config.TableName;
import java.util.List;
import java.util.Locale;

/** The model's tables. A row has its key's columns, then those that refer to other rows, and last a version. */
@SuppressWarnings("ImmutableEnumChecker") // The checker does not know that a TableName is immutable.
enum Table {
    TEAMS(1, "id"),
    BLOGS(1, "id"),
    AUTHORS(1, "id", "team"),
    POSTS(1, "id", "author", "blog"),
    DRAFTS(2, "author", "number");

    /** The ids of teams, blogs and authors. Few, so that changes to them keep meeting. */
    static final List<Long> PARENT_IDS = List.of(1L, 2L);

    /** A column of {@code child} that holds the id of a row in {@code parent}. */
    enum Reference {
        TEAM_OF_AUTHOR(AUTHORS, "team", TEAMS, true),
        AUTHOR_OF_POST(POSTS, "author", AUTHORS, false),
        BLOG_OF_POST(POSTS, "blog", BLOGS, true),
        AUTHOR_OF_DRAFT(DRAFTS, "author", AUTHORS, true);

        final Table child;
        final String column;
        final Table parent;

        /** Whether it is a foreign key that cascades deletes. If not, the parent may be missing. */
        final boolean cascades;

        Reference(Table child, String column, Table parent, boolean cascades) {
            this.child = child;
            this.column = column;
            this.parent = parent;
            this.cascades = cascades;
        }

        RowKey parentOf(Row row) {
            return new RowKey(parent, List.of(row.cell(column)));
        }
    }

    /** {@code born} is the version with which the row was inserted. Versions are never used twice. */
    record Row(RowKey key, List<Long> cells, long born) {
        long cell(String column) {
            return cells.get(key.table().columns.indexOf(column));
        }

        @Override
        public String toString() {
            return key.table().name.table() + cells;
        }
    }

    final TableName name = new TableName("blog", name().toLowerCase(Locale.ROOT));
    final ImmutableList<String> columns;
    final ImmutableList<String> keyColumns;

    Table(int keyLength, String... beforeVersion) {
        columns = ImmutableList.<String>builder()
                .add(beforeVersion)
                .add("version")
                .build();
        keyColumns = columns.subList(0, keyLength);
    }

    static Table named(TableName name) {
        return valueOf(name.table().toUpperCase(Locale.ROOT));
    }

    /** The order of the columns in row events. DDL moves the version to the front, and back again. */
    List<String> layout(boolean isVersionFirst) {
        return isVersionFirst
                ? ImmutableList.<String>builder()
                        .add("version")
                        .addAll(columns.subList(0, columns.size() - 1))
                        .build()
                : columns;
    }
}
