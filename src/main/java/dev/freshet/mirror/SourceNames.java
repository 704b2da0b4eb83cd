package dev.freshet.mirror;

/** The sources, as a mirror knows them. */
public interface SourceNames {
    String nameOf(int sourceId);

    /** Returns the text of a SELECT of each mirror's {@code log_id}, whether it is {@code loading}, and the source's time {@code as_of} which it is whole. */
    String times();
}
