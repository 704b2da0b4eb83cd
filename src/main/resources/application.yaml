spring:
  application:
    name: freshet
  main:
    banner-mode: "off"
  datasource:
    hikari:
      pool-name: freshet
      exception-override-class-name: dev.freshet.postgres.KeepConnection
      maximum-pool-size: 20
      minimum-idle: 4
      connection-timeout: 10000
      data-source-properties:
        ApplicationName: freshet
        tcpKeepAlive: true
        # Or the driver forgets every prepared statement whenever a delta makes an index on a temporary table.
        flushCacheOnDdl: false
        # The pool opens one connection at a time, so a login that hangs would stop it for good.
        loginTimeout: 10
      # The timeout in a transaction frees a frozen replica's locks where no other replica is there to do it.
      # The temporary table makes the session's temporary schema for good. Otherwise each look at a query would make it and
      # take it back, and PostgreSQL forgets all of a session's plans whenever a schema changes.
      connection-init-sql: >-
        SET idle_in_transaction_session_timeout = '60s'; SET jit = off; SET random_page_cost = 1.1;
        SET join_collapse_limit = 12; SET from_collapse_limit = 12;
        DO 'BEGIN SET client_connection_check_interval = 1000; EXCEPTION WHEN invalid_parameter_value THEN NULL; END';
        DO 'BEGIN CREATE TEMP TABLE first () ON COMMIT DROP; EXCEPTION WHEN insufficient_privilege OR read_only_sql_transaction THEN NULL; END'
  flyway:
    schemas: freshet
    # At start-up, a database that is away is waited for, for ten minutes.
    connect-retries: 120
    connect-retries-interval: 5s
    # Stored data from a later release is refused.
    ignore-migration-patterns: ""
    validate-migration-naming: true
  jpa:
    open-in-view: false
    hibernate:
      ddl-auto: none
    properties:
      hibernate.default_schema: freshet
  kafka:
    consumer:
      group-id: freshet
      max-poll-records: 10000
      properties:
        metadata.max.age.ms: 1000
        session.timeout.ms: 10000
        heartbeat.interval.ms: 1000
        fetch.max.bytes: 8388608
        max.partition.fetch.bytes: 4194304
        fetch.max.wait.ms: 100

management:
  endpoints:
    web:
      exposure:
        include: health, metrics, prometheus, views, refreshes, schedules, barriers, plans, audits, tables, sources, deadletters, sourcescript, previews, adoptions, user
  endpoint:
    health:
      probes:
        enabled: true

logging:
  pattern:
    # Source, view and task stand in brackets. No text from a record or a request can begin a line.
    console: >-
      %d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %5p %logger{0} %replace([%X] ){'^\[\] $', ''}%replace(%m){'\p{Cntrl}', ' '}%n%wEx
  level:
    org.apache.kafka: error
    org.apache: warn
    org.springframework: warn
    com.zaxxer.hikari: warn
    org.hibernate: warn
    org.hibernate.orm.jdbc.error: "off"
    org.flywaydb: warn
    # Each prints a stack trace for every lost connection, which the service reports in a line.
    org.springframework.transaction.support.TransactionTemplate: "off"
    com.zaxxer.hikari.pool.ProxyConnection: "off"
    # It quotes a URL that it cannot read, password and all.
    org.postgresql.Driver: "off"
