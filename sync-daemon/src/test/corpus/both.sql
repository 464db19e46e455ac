-- Writes the fuzzer's recorded binlogs, one for each topic. src-docs/contribute/testing.md says how to run it.
SET NAMES utf8mb4;
CREATE DATABASE blog;
USE blog;
CREATE TABLE posts (id INT PRIMARY KEY, title VARCHAR(2000), body TEXT);
CREATE TABLE numbers (
  id INT PRIMARY KEY, a TINYINT, b SMALLINT, c MEDIUMINT, d BIGINT UNSIGNED, e DECIMAL(30,0), f DECIMAL(12,4),
  g FLOAT, h DOUBLE, i BIT(11), j YEAR, k DATE, l TIME(3), m DATETIME, n DATETIME(6), o TIMESTAMP(2) NULL);
CREATE TABLE strings (
  id INT PRIMARY KEY, a CHAR(3), b CHAR(200), c VARCHAR(9), d VARCHAR(900), e BINARY(4), f VARBINARY(9), g TINYBLOB,
  h TEXT, i MEDIUMBLOB, j LONGTEXT, k ENUM('x','y'), l SET('x','y'), m JSON, n GEOMETRY);

-- Every column type.
FLUSH BINARY LOGS;
INSERT INTO numbers VALUES (1, -1, 2, -3, 18446744073709551615, -123456789012345678901234567890, 1.5, 1.5, 1.5, 5,
  2024, '2024-02-29', '10:20:30.4', '2024-02-29 10:20:30', '2024-02-29 10:20:30.123456', '2024-02-29 10:20:30.12');
UPDATE numbers SET id = 2, a = NULL;
DELETE FROM numbers;
FLUSH BINARY LOGS;
INSERT INTO strings VALUES (3, 'a', 'b', 'ç', 'd', 'e', 'f', 'g', 'h', 'i', 'j', 'y', 'x,y', '{"a": 1}', POINT(1, 2));
UPDATE strings SET id = 4, h = NULL;
DELETE FROM strings;

-- XA, a savepoint, and a row that lacks columns.
FLUSH BINARY LOGS;
XA START 'a'; INSERT INTO posts VALUES (5, 'a', 'b'); XA END 'a'; XA PREPARE 'a'; XA COMMIT 'a';
XA START 'b'; DELETE FROM posts; XA END 'b'; XA PREPARE 'b'; XA ROLLBACK 'b';
BEGIN; UPDATE posts SET id = 6; SAVEPOINT s; SET binlog_row_image = MINIMAL; DELETE FROM posts; COMMIT;
SET binlog_row_image = FULL;

-- DDL.
FLUSH BINARY LOGS;
CREATE TABLE copy (id INT PRIMARY KEY, a INT) PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (9));
ALTER TABLE copy /*!99999 skipped /* nested */ , */ MODIFY id BIGINT COMMENT 'it''s', /*!50100 ADD b INT FIRST */;
ALTER TABLE copy TRUNCATE PARTITION p;
CREATE INDEX i ON copy (a);
RENAME TABLE copy TO `co``py`;
TRUNCATE `co``py`;
DROP TABLE `co``py`;
CREATE VIEW titles AS SELECT title FROM posts;

-- Writes in statement form. LOAD DATA reads one row from the client's working directory.
FLUSH BINARY LOGS;
SET binlog_format = STATEMENT, @title = 'a';
INSERT INTO posts VALUES (7, @title, RAND());
UPDATE posts JOIN numbers USING (id) SET posts.id = 8;
DELETE FROM posts WHERE id = 7;
LOAD DATA LOCAL INFILE 'row.tsv' INTO TABLE posts (id);
CREATE TABLE copy AS SELECT id FROM posts;
SET binlog_format = ROW;

FLUSH BINARY LOGS;
