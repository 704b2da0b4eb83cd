package dev.freshet.rig;

import java.util.stream.Stream;

/** Where the tables of a differential test are. */
public enum Place {
    MIRRORED,
    IN_PLACE;

    /** Both, unless {@code -Dplace=true} asks for tables in place or {@code -Dplace=false} for mirrors. */
    public static Stream<Place> chosen() {
        String inPlace = System.getProperty("place");
        return inPlace == null ? Stream.of(values()) : Stream.of(Boolean.parseBoolean(inPlace) ? IN_PLACE : MIRRORED);
    }

    /** The origin that the shared service reads in this way. */
    public Origin shared() {
        return this == IN_PLACE ? Application.shared() : Upstream.shared();
    }
}
