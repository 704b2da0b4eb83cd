-- The role that called the procedure. Callers insert through the view new_request, which lacks this column, so they cannot set it.
-- A request that is already waiting gets no role, and with that no right to a table in place.
ALTER TABLE sql_request ADD caller text NOT NULL DEFAULT '';
ALTER TABLE sql_request ALTER caller SET DEFAULT current_user;
