package dev.freshet.ingest;

import dev.freshet.event.Format;
import dev.freshet.event.TableRules;
import dev.freshet.event.ValueRules;
import dev.freshet.event.canal.CanalJson;
import dev.freshet.event.debezium.DebeziumJson;
import dev.freshet.event.freshet.FreshetJson;
import java.util.Locale;

/** The formats that a source can have. */
public enum WireFormat {
    FRESHET_JSON,
    DEBEZIUM_JSON,
    CANAL_JSON;

    Format open(SourceOptions options, TableRules tables, ValueRules values) {
        return switch (this) {
            case FRESHET_JSON -> new FreshetJson(tables, values);
            case DEBEZIUM_JSON -> new DebeziumJson(tables, values, options::subscribes);
            case CANAL_JSON -> new CanalJson(tables, values);
        };
    }

    /** As the configuration spells it. */
    String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
