package dev.freshet.rig;

import tools.jackson.databind.JsonNode;

/** A task that was allowed a fallback only because it had a barrier to pass. */
public record Refreshed(JsonNode task, boolean atBarrier) {
    /** In place, the task itself may be the first to notice the barrier. It is then refused, and asked for again. */
    public static Refreshed pastBarriers(Api api, String view) {
        if (api.get("barriers/" + view).path("entries").isEmpty()) {
            JsonNode strict = api.refresh(view, "{fallback: false}");
            if (!Api.result(strict).equals("FAILED / NOT_REFRESH / BINLOG_BROKEN")) {
                return new Refreshed(strict, false);
            }
        }
        return new Refreshed(api.refresh(view, "{fallback: true}"), true);
    }

    public boolean succeeded() {
        return task.path("status").asString().equals("SUCCESS");
    }
}
