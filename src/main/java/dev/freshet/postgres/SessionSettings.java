package dev.freshet.postgres;

/** What every session of the service sets, so that no result depends on the server's or the role's settings. */
public final class SessionSettings {
    public static final String STATEMENTS = """
            SET freshet.schema_version = %d;
            SET standard_conforming_strings = on; SET array_nulls = on; SET transform_null_equals = off;
            SET quote_all_identifiers = off; SET search_path = pg_catalog, public;
            SET TimeZone = 'UTC'; SET timezone_abbreviations = 'Default'; SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres;
            SET extra_float_digits = 1; SET bytea_output = hex; SET xmloption = content; SET xmlbinary = base64;
            SELECT set_config('transaction_timeout', '0', false) WHERE current_setting('server_version_num')::int >= 170000;
            SET default_transaction_isolation = 'read committed'; SET statement_timeout = 0; SET lock_timeout = 0""".formatted(Migrations.SCHEMA_VERSION);
}
