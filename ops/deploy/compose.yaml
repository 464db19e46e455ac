# MySQL with a sample table, Redis and the daemon, to try on one machine. See src-docs/operate/deploy.md.
services:
  mysql:
    image: mysql:8.4
    environment:
      MYSQL_ROOT_PASSWORD: ${MYSQL_ROOT_PASSWORD:?Set it in ops/deploy/.env}
      MYSQL_DATABASE: blog
      MYSQL_USER: bloomgate
      MYSQL_PASSWORD: ${MYSQL_PASSWORD:?Set it in ops/deploy/.env}
    volumes:
      - mysql:/var/lib/mysql
      - ./compose.sql:/docker-entrypoint-initdb.d/compose.sql:ro
    ports:
      - 127.0.0.1:3306:3306

  redis:
    image: redis:7
    user: redis
    environment:
      REDIS_PASSWORD: ${REDIS_PASSWORD:?Set it in ops/deploy/.env}
    # The password goes in on standard input, to stay out of the process list.
    command:
      - sh
      - -c
      - |
        exec redis-server - <<END
        requirepass "$$REDIS_PASSWORD"
        save ""
        maxmemory 256mb
        maxmemory-policy volatile-lru
        END
    ports:
      - 127.0.0.1:6379:6379

  bloomgate:
    build:
      context: ../..
      dockerfile: ops/deploy/Dockerfile
    # It waits for both to come up.
    depends_on: [mysql, redis]
    environment:
      QUARKUS_DATASOURCE_JDBC_URL: jdbc:mysql://mysql:3306/blog
      QUARKUS_DATASOURCE_USERNAME: bloomgate
      QUARKUS_DATASOURCE_PASSWORD: ${MYSQL_PASSWORD}
      QUARKUS_REDIS_HOSTS: redis://redis:6379
      QUARKUS_REDIS_PASSWORD: ${REDIS_PASSWORD}
      BLOOMGATE_FILTERS_POSTS_TABLE: posts
      BLOOMGATE_FILTERS_POSTS_COLUMN: id
      # A published port does not reach the container's loopback.
      QUARKUS_HTTP_HOST: 0.0.0.0
      BLOOMGATE_ADMIN_TOKEN: ${BLOOMGATE_ADMIN_TOKEN:?Set it in ops/deploy/.env}
    ports:
      - 127.0.0.1:8480:8480
      - 127.0.0.1:8481:8481
    mem_limit: 1g
    read_only: true
    # The zstd library is unpacked here and loaded.
    tmpfs: ["/tmp:exec"]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped

volumes:
  mysql: {}
