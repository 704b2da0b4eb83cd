# Views in the application's own database, with no source and no Kafka. docs/guides/in-place.md explains it.
database:
  url: jdbc:postgresql://postgres:5432/shop
  # It owns the tables, or is a member of the role that does.
  username: shop
  passwordSecret: {name: freshet, key: database-password}
security: {secret: freshet}

views:
  revenue:
    query: SELECT day, sum(amount) AS revenue FROM orders GROUP BY day
