# For the commands check and uninstall, which print their own text and must not migrate the database.
spring:
  main:
    web-application-type: none
    lazy-initialization: true
  flyway:
    enabled: false
  datasource:
    hikari:
      minimum-idle: 0
      data-source-properties:
        ApplicationName: freshet-command
  jpa:
    database-platform: org.hibernate.dialect.PostgreSQLDialect
    properties:
      hibernate.boot.allow_jdbc_metadata_access: false

logging:
  threshold:
    console: "off"
