-- Follows both.sql. A compressed transaction, and a partial update of JSON.
SET binlog_transaction_compression = ON;
BEGIN;
INSERT INTO posts VALUES (10, REPEAT('a', 900), REPEAT('b', 900));
UPDATE posts SET id = 11 WHERE id = 10;
COMMIT;
SET binlog_transaction_compression = OFF, binlog_row_value_options = PARTIAL_JSON, binlog_rows_query_log_events = ON;
INSERT INTO strings (id, m) VALUES (12, JSON_OBJECT('a', 1, 'b', REPEAT('b', 60)));
UPDATE strings SET m = JSON_SET(m, '$.a', 2);
FLUSH BINARY LOGS;
