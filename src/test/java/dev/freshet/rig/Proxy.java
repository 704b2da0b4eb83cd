package dev.freshet.rig;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;

/** A TCP proxy on loopback in front of PostgreSQL, which breaks a connection at a chosen point of its traffic. */
public final class Proxy implements AutoCloseable {
    public enum Fault {
        /** The server gets the first half of the bytes, and then the connection ends. */
        CUT_SHORT,
        /** The server gets all of them, and its answer is lost. */
        LOSE_ANSWER,
        /** The client loses the connection. The server hears nothing, and keeps its transaction open until it is let go. */
        STRAND,
        /** The bytes are lost, and every present connection {@linkplain #stall() stalls}. */
        STALL
    }

    /** It springs at the first bytes with the trigger, on a connection that has sent the marker before. */
    private record Trap(String marker, String trigger, Fault fault) {}

    private final ServerSocket listener;
    private final URI target;
    private final AtomicReference<Trap> trap = new AtomicReference<>();
    private final List<Socket> stranded = new CopyOnWriteArrayList<>();
    private final Set<Socket> open = ConcurrentHashMap.newKeySet();
    private final Set<Socket> stalled = ConcurrentHashMap.newKeySet();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final AtomicLong roundTrips = new AtomicLong();
    private volatile int rate;

    public Proxy(String url) {
        target = URI.create(url.substring("jdbc:".length()));
        try {
            listener = new ServerSocket(Ports.free(), 50, InetAddress.getLoopbackAddress());
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
        threads.execute(this::accept);
    }

    public String url() {
        return "jdbc:postgresql://127.0.0.1:" + listener.getLocalPort() + target.getPath() + "?sslmode=disable";
    }

    public void arm(String marker, String trigger, Fault fault) {
        trap.set(new Trap(marker, trigger, fault));
    }

    public void awaitSprung() {
        Wait.until("the proxy has broken a connection", () -> trap.get() == null);
    }

    /** Ends every connection, whatever it is doing. */
    public void cut() {
        open.forEach(this::end);
    }

    /** From now on the present connections carry nothing, and neither side hears that the other has gone. New ones work. */
    public void stall() {
        stalled.addAll(open);
    }

    /** From now on, each connection's answers come at about this rate. */
    public void throttle(int bytesPerSecond) {
        rate = bytesPerSecond;
    }

    /** How often the server has begun to answer a client that had sent something since its last answer. */
    public long roundTrips() {
        return roundTrips.get();
    }

    public void letGo() {
        stranded.forEach(this::end);
    }

    private void accept() {
        try {
            while (true) {
                connect(listener.accept());
            }
        } catch (IOException closed) {
            // The proxy has been closed.
        }
    }

    private void connect(Socket client) {
        try {
            Socket server = new Socket(target.getHost(), target.getPort());
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            open.addAll(List.of(client, server));
            AtomicBoolean mute = new AtomicBoolean();
            AtomicBoolean asked = new AtomicBoolean();
            threads.execute(() -> requests(client, server, mute, asked));
            threads.execute(() -> answers(server, client, mute, asked));
        } catch (IOException away) {
            end(client);
        }
    }

    private void requests(Socket client, Socket server, AtomicBoolean mute, AtomicBoolean asked) {
        byte[] buffer = new byte[65_536];
        Trap marked = null;
        try {
            for (int length; (length = client.getInputStream().read(buffer)) > 0; ) {
                if (stalled.contains(client)) {
                    continue;
                }
                String text = new String(buffer, 0, length, StandardCharsets.ISO_8859_1);
                asked.set(true);
                Trap armed = trap.get();
                if (marked == null || !text.contains(marked.trigger()) || !trap.compareAndSet(marked, null)) {
                    marked = armed != null && text.contains(armed.marker()) ? armed : marked;
                    server.getOutputStream().write(buffer, 0, length);
                } else if (marked.fault() == Fault.LOSE_ANSWER) {
                    mute.set(true);
                    server.getOutputStream().write(buffer, 0, length);
                } else if (marked.fault() == Fault.STALL) {
                    stall();
                } else if (marked.fault() == Fault.STRAND) {
                    stranded.add(server);
                    end(client);
                    return;
                } else {
                    server.getOutputStream().write(buffer, 0, length / 2);
                    break;
                }
            }
        } catch (IOException ended) {
            // Either side may end a connection.
        }
        end(client);
        end(server);
    }

    private void answers(Socket server, Socket client, AtomicBoolean mute, AtomicBoolean asked) {
        byte[] buffer = new byte[65_536];
        try {
            for (int length; (length = server.getInputStream().read(buffer)) > 0 && !mute.get(); ) {
                roundTrips.addAndGet(asked.getAndSet(false) ? 1 : 0);
                client.getOutputStream().write(buffer, 0, stalled.contains(server) ? 0 : length);
                if (rate > 0) {
                    LockSupport.parkNanos(1_000_000_000L * length / rate);
                }
            }
        } catch (IOException ended) {
            // Either side may end a connection.
        }
        end(client);
    }

    private void end(Socket socket) {
        if (stalled.contains(socket)) {
            return;
        }
        open.remove(socket);
        try {
            socket.close();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        stalled.clear();
        cut();
        threads.shutdownNow();
    }
}
