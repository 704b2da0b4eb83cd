package dev.freshet.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;

/** Finds ports on loopback, below the range that the system hands to outgoing connections. */
public final class Ports {
    private static final AtomicInteger NEXT =
            new AtomicInteger(20_000 + (int) (ProcessHandle.current().pid() % 100) * 100);

    private Ports() {}

    public static int free() {
        while (true) {
            try (ServerSocket socket = new ServerSocket(NEXT.incrementAndGet(), 1, InetAddress.getLoopbackAddress())) {
                return socket.getLocalPort();
            } catch (IOException taken) {
                // Try the next.
            }
        }
    }
}
