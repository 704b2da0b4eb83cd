package dev.freshet.mirror;

/** The sources, as a mirror knows them. */
public interface SourceNames {
    String nameOf(int sourceId);

    /** A SELECT of each {@code source_id}, and the source's time {@code as_of} which its mirrors stand, if that is known. */
    String times();
}
