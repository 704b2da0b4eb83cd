package dev.freshet.upgrade;

import dev.freshet.rig.Programs;
import java.nio.file.Files;
import java.nio.file.Path;

/** The releases that this one can take over from. */
public enum Release {
    FIRST("753e51d821587ddab2c33431b3b3e5e42c7084d5", 1),
    SECOND("8414c2f68fff6e0c1ae244651eebc3a179b689f0", 2);

    /** Its {@code Migrations.SCHEMA_VERSION}. */
    final int schemaVersion;

    private final String commit;

    Release(String commit, int schemaVersion) {
        this.commit = commit;
        this.schemaVersion = schemaVersion;
    }

    /** The name of a file of its fixture, among the tests' resources. */
    String fixture(String file) {
        return "releases/" + schemaVersion + "/" + file;
    }

    public static Release last() {
        return values()[values().length - 1];
    }

    /** Built from git history, the first time. */
    public Path jar() {
        Path checkout = Path.of("target", "releases", commit);
        Path jar = checkout.resolve("target/freshet.jar");
        if (!Files.exists(jar)) {
            Programs.run(
                            "sh",
                            "-c",
                            "mkdir -p $0 && git archive $1 | tar -xC $0 && cd $0 && ./mvnw -B -q -Dmaven.test.skip -Dspotless.check.skip package",
                            checkout.toString(),
                            commit)
                    .ok();
        }
        return jar;
    }
}
