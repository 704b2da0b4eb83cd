package dev.freshet.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Properties;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.postgresql.Driver;

class ConnectionStringsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        postgres://me:s3+c%40r&t@host:6432/shop?sslmode=require         | user=me password=s3+c@r&t PGHOST=host PGPORT=6432 PGDBNAME=shop sslmode=require
        postgresql://me:p@ss%@host/shop                                 | password=p@ss% PGHOST=host
        postgresql://me:w?rd@host                                       | password=w?rd PGHOST=host PGDBNAME=me
        postgresql://app:secret@db.example/shop?application_name=me@lap | PGHOST=db.example password=secret
        postgresql://app:secret@db.example?application_name=me@lap      | PGHOST=db.example password=secret
        postgresql://db.example:5433?user=me@lap                        | PGHOST=db.example PGPORT=5433 user=me@lap
        postgresql://a+b@host/c+d%2Fe?password=f+g                      | user=a+b PGDBNAME=c+d/e password=f+g
        postgresql://one:1,[::1],two:2/shop?target_session_attrs=read-write | PGHOST=one,[::1],two PGPORT=1,5432,2 targetServerType=primary
        postgresql:///shop?host=db&port=7&connect_timeout=3             | PGHOST=db PGPORT=7 connectTimeout=3
        postgresql://host/shop?channel_binding=require                  | channelBinding=require
        jdbc:postgresql://host/shop?channel_binding=require             | channelBinding=require
        postgresql://host/shop?sslmode=require&sslrootcert=/ca.crt      | sslmode=verify-ca sslrootcert=/ca.crt
        postgresql://host/shop?sslrootcert=system                       | sslmode=verify-full sslfactory=org.postgresql.ssl.DefaultJavaSSLFactory
        jdbc:postgresql://host:6432/shop?user=me&password=a%2Bb&ssl     | user=me password=a+b ssl=""")
    void aUrlIsTakenAsPsqlTakesIt(String given, String settings) {
        String url = ConnectionStrings.toJdbc(" " + given + "\n");
        Properties parsed = Driver.parseURL(url, null);
        assertThat(parsed.stringPropertyNames())
                .map(name -> name + "=" + parsed.getProperty(name))
                .contains(settings.split(" ", -1));
        assertThat(ConnectionStrings.toJdbc(url)).isEqualTo(url);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        postgresql://me:secret@host/shop?sslcrl=/revoked                    | the parameter sslcrl
        jdbc:postgresql://host/shop?password=secret&sslMode=verify-full     | the parameter sslMode
        postgresql://me:secret@host/shop?target_session_attrs=main          | unknown value for target_session_attrs
        postgresql://me:secret@host/shop?sslrootcert=system&sslmode=require | needs sslmode=verify-full
        postgresql://me:secret@/shop?host=/run/postgresql                   | Unix socket
        postgresql://me:my/secret@host/shop                                 | %2F for /
        postgresql://me:12/secret@host/shop                                 | %2F for /
        postgresql://me:p@ss/w?secret@host/shop                             | %2F for /""")
    void whatCannotBeHonouredIsRefusedWithoutThePassword(String given, String cause) {
        assertThatThrownBy(() -> ConnectionStrings.toJdbc(given))
                .hasMessageContaining(cause)
                .hasMessageNotContaining("secret");
    }
}
