-- View queries over schema.sql. Each follows a line "-- name | class [| partitionBy]".
--   core      a delta by linear rules and counters alone
--   delta     a delta: its cost follows the changed rows, or the groups that they touch
--   complete  may be recomputed whole: accepted under AUTO, refused under INCREMENTAL with the construct named
-- The right answer is always what PostgreSQL returns for the query on the source's rows.

-- copy_keyed | core | dt
SELECT id, dt, amount FROM shop.orders;
-- copy_keyless | core | dt
SELECT * FROM shop.clicks;
-- filter_expressions | core
SELECT id, upper(status) AS status, CASE WHEN amount > 50 THEN 'big' ELSE 'small' END AS size
FROM shop.orders WHERE status <> 'void' OR status IS NULL;
-- key_not_selected | core
SELECT status, amount FROM shop.orders;
-- quoted_names | core
SELECT id AS "Order ID", status AS "select", amount AS "a""b" FROM shop.orders;
-- json_and_arrays | core
SELECT id, attrs ->> 'colour' AS colour, attrs::json AS raw, tags FROM shop.products WHERE tags IS NULL OR 'sale' = ANY (tags);
-- join_two | core | dt
SELECT o.id, o.dt, o.amount, c.name, c.region FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id;
-- join_four | core
SELECT o.id, i.line, c.region, p.category, i.quantity * p.price AS total
FROM shop.orders o, shop.order_items i, shop.customers c, shop.products p
WHERE i.order_id = o.id AND c.id = o.customer_id AND p.id = i.product_id;
-- join_self | core
SELECT c.id, r.name AS referrer FROM shop.customers c JOIN shop.customers r ON r.id = c.referrer_id;
-- join_using_keyless | core | dt
SELECT dt, customer_id, page, amount FROM shop.clicks JOIN shop.orders USING (dt, customer_id);
-- join_unequal | core
SELECT a.id AS cheaper, b.id AS dearer FROM shop.products a JOIN shop.products b ON a.category = b.category AND a.price < b.price;
-- daily_revenue | core | dt
SELECT o.dt, c.region, count(*) AS orders, sum(o.amount) AS revenue, avg(o.amount) AS mean
FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id GROUP BY o.dt, c.region;
-- totals | core
SELECT count(*) AS n, count(amount) AS priced, sum(amount) AS total, avg(amount) AS mean FROM shop.orders;
-- null_groups | core
SELECT region, tier, count(*) AS n, sum(referrer_id) AS s FROM shop.customers GROUP BY 1, 2;
-- group_key_not_selected | core
SELECT count(*) AS n FROM shop.orders GROUP BY status;

-- monthly_revenue | delta | month
SELECT date_trunc('month', dt::timestamp)::date AS month, status, sum(amount) AS revenue FROM shop.orders GROUP BY 1, 2;
-- hourly_in_zone | delta
SELECT date_trunc('hour', placed_at) AS hour, (placed_at AT TIME ZONE 'Asia/Kolkata')::date AS day, count(*) AS n FROM shop.orders GROUP BY 1, 2;
-- over_aggregates | delta
SELECT status, round(sum(amount) / nullif(count(amount), 0), 2) AS mean, count(*) FILTER (WHERE amount > 50) AS big FROM shop.orders GROUP BY status;
-- having | delta
SELECT customer_id, sum(amount) AS spent FROM shop.orders GROUP BY customer_id HAVING count(*) > 2;
-- dependent_column | delta
SELECT c.id, c.name, count(*) AS n FROM shop.customers c JOIN shop.orders o ON o.customer_id = c.id GROUP BY c.id;
-- min_max | delta
SELECT customer_id, min(amount) AS lo, max(amount) AS hi, max(status) AS last_status FROM shop.orders GROUP BY customer_id;
-- global_max | delta
SELECT max(amount) AS hi, min(placed_at) AS first FROM shop.orders;
-- float_sum | delta
SELECT category, sum(weight) AS total, avg(weight) AS mean FROM shop.products GROUP BY category;
-- unconstrained_numeric | delta
SELECT discount, count(*) AS n, sum(discount * quantity) AS given FROM shop.order_items GROUP BY discount;
-- count_distinct | delta | dt
SELECT dt, count(DISTINCT customer_id) AS visitors, count(DISTINCT page) AS pages, count(*) AS hits FROM shop.clicks GROUP BY dt;
-- statistics | delta
SELECT page, stddev_samp(millis) AS spread, percentile_cont(0.5) WITHIN GROUP (ORDER BY millis) AS median, bool_or(millis > 5) AS slow FROM shop.clicks GROUP BY page;
-- ordered_aggregates | delta
SELECT region, string_agg(name, ',' ORDER BY id) AS names, jsonb_agg(tier ORDER BY id) AS tiers FROM shop.customers GROUP BY region;
-- rollup | delta
SELECT c.region, o.status, GROUPING(c.region, o.status) AS level, sum(o.amount) AS revenue
FROM shop.orders o JOIN shop.customers c ON c.id = o.customer_id GROUP BY ROLLUP (c.region, o.status);
-- distinct_rows | delta
SELECT DISTINCT customer_id, page FROM shop.clicks;
-- nested_aggregate | delta
SELECT n, count(*) AS customers FROM (SELECT customer_id, count(*) AS n FROM shop.orders GROUP BY 1) t GROUP BY n;
-- left_join | delta | dt
SELECT o.id, o.dt, coalesce(c.region, 'unknown') AS region FROM shop.orders o LEFT JOIN shop.customers c ON c.id = o.customer_id;
-- left_join_count | delta
SELECT c.id, count(o.id) AS orders, coalesce(sum(o.amount), 0) AS spent
FROM shop.customers c LEFT JOIN shop.orders o ON o.customer_id = c.id AND o.status = 'paid' GROUP BY c.id;
-- left_join_chain | delta
SELECT c.id, o.id AS order_id, i.line FROM shop.customers c
LEFT JOIN shop.orders o ON o.customer_id = c.id LEFT JOIN shop.order_items i ON i.order_id = o.id;
-- left_join_is_null | delta
SELECT c.id FROM shop.customers c LEFT JOIN shop.clicks k ON k.customer_id = c.id WHERE k.dt IS NULL;
-- full_join_residual | delta
SELECT c.id, o.id AS order_id FROM shop.customers c FULL JOIN shop.orders o ON o.customer_id = c.id AND o.amount > c.tier * 20;
-- join_of_aggregates | delta
SELECT dt, o.revenue, k.hits FROM (SELECT dt, sum(amount) AS revenue FROM shop.orders GROUP BY dt) o
FULL JOIN (SELECT dt, count(*) AS hits FROM shop.clicks GROUP BY dt) k USING (dt);
-- exists | delta
SELECT id, name FROM shop.customers c WHERE EXISTS (SELECT 1 FROM shop.orders o WHERE o.customer_id = c.id AND o.status = 'paid');
-- not_exists | delta
SELECT id FROM shop.products p WHERE NOT EXISTS (SELECT 1 FROM shop.order_items i WHERE i.product_id = p.id);
-- not_in_with_nulls | delta
SELECT id FROM shop.customers WHERE id NOT IN (SELECT customer_id FROM shop.orders WHERE status = 'void');
-- in_under_or | delta
SELECT id FROM shop.orders WHERE amount > 90 OR customer_id IN (SELECT id FROM shop.customers WHERE tier = 1);
-- correlated_scalar | delta
SELECT c.id, (SELECT count(*) FROM shop.orders o WHERE o.customer_id = c.id) AS orders FROM shop.customers c;
-- above_average | delta
SELECT id, price FROM shop.products WHERE price > (SELECT avg(price) FROM shop.products);
-- cte_used_twice | delta
WITH spent AS (SELECT customer_id, sum(amount) AS total FROM shop.orders GROUP BY 1)
SELECT c.id, a.total, b.total AS referrer_total FROM shop.customers c
JOIN spent a ON a.customer_id = c.id LEFT JOIN spent b ON b.customer_id = c.referrer_id;
-- union_all_same_table | delta | dt
SELECT dt, id, 'paid' AS why FROM shop.orders WHERE status = 'paid' UNION ALL SELECT dt, id, 'big' FROM shop.orders WHERE amount > 50;
-- union_distinct | delta
SELECT customer_id FROM shop.orders UNION SELECT customer_id FROM shop.clicks UNION SELECT 0;
-- intersect | delta
SELECT dt, customer_id FROM shop.orders INTERSECT SELECT dt, customer_id FROM shop.clicks;
-- except_all | delta
SELECT customer_id FROM shop.clicks EXCEPT ALL SELECT customer_id FROM shop.orders;
-- running_total | delta
SELECT id, dt, sum(amount) OVER (PARTITION BY customer_id ORDER BY dt, id) AS so_far,
       lag(status) OVER (PARTITION BY customer_id ORDER BY dt, id) AS previous FROM shop.orders;
-- top_three_per_group | delta
SELECT * FROM (SELECT category, id, rank() OVER (PARTITION BY category ORDER BY price DESC) AS place FROM shop.products) t WHERE place <= 3;
-- latest_per_customer | delta
SELECT DISTINCT ON (customer_id) customer_id, id, status FROM shop.orders ORDER BY customer_id, dt DESC, id DESC;
-- leaderboard | delta
SELECT customer_id, sum(amount) AS spent FROM shop.orders GROUP BY 1 ORDER BY 2 DESC NULLS LAST, 1 LIMIT 5;
-- unnest_tags | delta
SELECT tag, count(*) AS n FROM shop.products p, LATERAL unnest(p.tags) AS tag GROUP BY tag;

-- recursive | complete
WITH RECURSIVE chain AS (SELECT id, id AS root FROM shop.customers WHERE referrer_id IS NULL
    UNION SELECT c.id, chain.root FROM shop.customers c JOIN chain ON c.referrer_id = chain.id)
SELECT * FROM chain;
-- moving_window | delta
SELECT status, count(*) AS n FROM shop.orders WHERE dt > current_date - 3650 GROUP BY status;
-- above_the_mean_of_dear_products | delta
SELECT i.order_id, i.line, p.name FROM shop.order_items i JOIN shop.products p ON p.id = i.product_id
WHERE p.price > 20 AND i.quantity >= (SELECT avg(quantity) FROM shop.order_items WHERE product_id = p.id);
-- changes_at_both_ends_of_a_chain | delta
SELECT r.name, p.category, sum(i.quantity) AS quantity FROM shop.customers r JOIN shop.customers c ON c.referrer_id = r.id
JOIN shop.orders o ON o.customer_id = c.id JOIN shop.order_items i ON i.order_id = o.id JOIN shop.products p ON p.id = i.product_id
WHERE o.status NOT LIKE 'c%' GROUP BY 1, 2;
-- dearer_than_any_toy | delta
SELECT id FROM shop.products WHERE price > ANY (SELECT price FROM shop.products WHERE category = 'toys');
