spring:
  datasource:
    url: postgresql://shop:shop@postgres:5432/shop

freshet:
  views:
    daily_revenue:
      query: SELECT dt, count(*) AS orders, sum(amount) AS revenue FROM shop.orders GROUP BY dt
      partition-by: dt
