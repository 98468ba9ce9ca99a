# The tests start a service from here when its engine is not installed and a Docker engine runs.
services:
  postgres:
    image: postgres:17-alpine
    command: ["postgres", "--max_connections=300"]
    environment:
      POSTGRES_USER: pq
      POSTGRES_PASSWORD: pq
      POSTGRES_DB: pq
    ports:
      - "127.0.0.1::5432"
    healthcheck:
      # Over TCP, because the image's set-up runs a temporary server on the socket.
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=pq"]
      interval: 1s
      retries: 60
  # Started by hand: its tests read PORTQUEUE_TEST_CITUS_URL. One node is both coordinator and worker.
  citus:
    image: citusdata/citus:13.2
    command: ["postgres", "--max_connections=300", "--citus.enable_statistics_collection=off"]
    environment:
      POSTGRES_USER: pq
      POSTGRES_PASSWORD: pq
      PGPASSWORD: pq
      POSTGRES_DB: pq
    ports:
      - "127.0.0.1::5432"
    healthcheck:
      test: ["CMD", "pg_isready", "--host=127.0.0.1", "--username=pq"]
      interval: 1s
      retries: 60
  mysql:
    image: mysql:8.4
    command: ["--max_connections=300"]
    environment:
      MYSQL_ROOT_PASSWORD: pq
      MYSQL_DATABASE: pq
    ports:
      - "127.0.0.1::3306"
    healthcheck:
      test: ["CMD", "mysqladmin", "ping", "--host=127.0.0.1"]
      interval: 1s
      retries: 120
  mariadb:
    image: mariadb:11.4
    command: ["--max_connections=300"]
    environment:
      MARIADB_ROOT_PASSWORD: pq
      MARIADB_DATABASE: pq
    ports:
      - "127.0.0.1::3306"
    healthcheck:
      test: ["CMD", "healthcheck.sh", "--connect", "--innodb_initialized"]
      interval: 1s
      retries: 120
  oracle:
    image: gvenzl/oracle-free:23-slim-faststart
    environment:
      ORACLE_PASSWORD: pq
      APP_USER: pq
      APP_USER_PASSWORD: pq
    ports:
      - "127.0.0.1::1521"
    healthcheck:
      test: ["CMD", "healthcheck.sh"]
      interval: 2s
      retries: 150
