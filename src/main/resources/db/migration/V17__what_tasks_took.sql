-- What a view's own tasks have taken, from which AUTO chooses between the delta and recomputing. Each is null until it has been measured.
ALTER TABLE baseline ADD build_millis double precision, ADD query_millis double precision, ADD millis_per_change double precision;
