# What slot.yaml puts in place of freshet.yaml.
spring:
  datasource:
    url: postgresql://freshet:freshet@postgres:5432/freshet

freshet:
  sources:
    shop:
      database: {url: 'jdbc:postgresql://postgres:5432/shop', username: shop, password: shop}
  views:
    daily_revenue:
      query: SELECT dt, count(*) AS orders, sum(amount) AS revenue FROM shop.orders GROUP BY dt
      partition-by: dt
