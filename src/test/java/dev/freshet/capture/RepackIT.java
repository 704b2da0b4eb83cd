package dev.freshet.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.freshet.rig.Db;
import dev.freshet.rig.Servers;
import dev.freshet.rig.Service;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class RepackIT {
    @Test
    void pgRepackStopsNoView() throws IOException {
        try (DebianServer server = new DebianServer();
                Db database = Servers.newDatabase(server::url);
                Service service = new Service(database);
                Application app = new Application(service)) {
            database.execute("CREATE EXTENSION pg_repack");
            app.run(Shape.PLAIN.create("plain"), Shape.PARTITIONED.create("parted"));
            app.build("v", "SELECT p.id, q.v FROM plain p JOIN parted q USING (id)");
            app.run(Shape.writes("plain", "plain", 1), Shape.writes("parted", "parted_low", 1));
            String files =
                    "SELECT pg_relation_filenode(name) FROM unnest('{plain,parted_low,parted_high}'::regclass[]) name";
            List<String> before = app.db.column(files);
            server.repack(database, "--schema=" + app.name, "--no-kill-backend");
            assertThat(app.db.column(files)).doesNotContainAnyElementsOf(before);
            app.run(Shape.writes("plain", "plain", 2), Shape.writes("parted", "parted_low", 2));
            app.assertDelta("v");
        }
    }
}
