-- Follows both.sql. Compressed statements and rows, and the column types that only MariaDB has.
SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10;
CREATE TABLE extras (id INT PRIMARY KEY, a UUID, b INET6, c VARCHAR(300) COMPRESSED, d BLOB COMPRESSED);
INSERT INTO extras VALUES (10, '123e4567-e89b-12d3-a456-426655440000', '::1', REPEAT('c', 200), REPEAT('d', 200));
UPDATE extras SET id = 11;
SET STATEMENT max_statement_time = 60 FOR DELETE FROM extras;
FLUSH BINARY LOGS;
