package dev.freshet.upgrade;

import dev.freshet.rig.Db;
import dev.freshet.rig.Folders;
import dev.freshet.rig.Kafka;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import org.junit.jupiter.api.Test;

/** A database that a release left in mid-flight opens whole. {@link UpgradeIT} writes the fixture. */
class FixtureIT {
    @Test
    void theFirstReleasesDatabaseGoesOnToRightRows() {
        String prefix = Servers.name("fixture");
        try (Db db = Servers.newDatabase()) {
            MidFlight flight = new MidFlight(db, prefix);
            Folders.resource("releases/1/records.txt")
                    .lines()
                    .map(line -> line.split(" ", 2))
                    .forEach(record -> flight.send(record[0], record[1]));
            Service.own(db);
            try (Db restoring = db.another()) {
                restoring.execute("SET ROLE service;"
                        + Folders.resource("releases/1/database.sql").replace(UpgradeIT.TOPICS_OF_FIXTURE, prefix));
            }
            // The topics hold the same records, but Kafka has given them new ids.
            Kafka.done(Servers.kafka()
                            .admin()
                            .describeTopics(db.column("SELECT topic FROM freshet.kafka_cursor"))
                            .allTopicNames())
                    .forEach((name, topic) ->
                            db.execute("UPDATE freshet.kafka_cursor SET topic_id = '%s' WHERE topic = '%s'"
                                    .formatted(topic.topicId(), name)));
            try (Service service = new Service(db, flight.arguments())) {
                flight.goOn(service.api);
            }
        }
    }
}
