package dev.freshet.mirror;

/** The sources, as a mirror knows them. */
public interface SourceNames {
    String nameOf(int sourceId);
}
