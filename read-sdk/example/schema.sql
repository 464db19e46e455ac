CREATE TABLE users_0 (
  id BIGINT PRIMARY KEY,
  name VARCHAR(64) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_520_ci NOT NULL UNIQUE
);
CREATE TABLE users_1 LIKE users_0;
CREATE TABLE users_2 LIKE users_0;
CREATE TABLE users_3 LIKE users_0;

CREATE TABLE posts (
  id        BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
  author_id BIGINT       NOT NULL,
  slug      VARCHAR(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_unicode_520_ci NOT NULL,
  title     VARCHAR(200) NOT NULL,
  UNIQUE KEY (author_id, slug)
);

CREATE TABLE comments (
  id      BIGINT       NOT NULL AUTO_INCREMENT PRIMARY KEY,
  post_id BIGINT       NOT NULL,
  body    VARCHAR(200) NOT NULL,
  FOREIGN KEY (post_id) REFERENCES posts (id) ON DELETE CASCADE
);
