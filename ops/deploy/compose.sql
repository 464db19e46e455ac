-- Run once by the MySQL image, which has given its user every right on the schema.
REVOKE ALL PRIVILEGES, GRANT OPTION FROM 'bloomgate'@'%';
GRANT SELECT, SHOW VIEW ON blog.* TO 'bloomgate'@'%';
GRANT REPLICATION SLAVE, REPLICATION CLIENT ON *.* TO 'bloomgate'@'%';

CREATE TABLE blog.posts (id BIGINT PRIMARY KEY, title VARCHAR(200) NOT NULL);
INSERT INTO blog.posts VALUES (2, 'Hello');
