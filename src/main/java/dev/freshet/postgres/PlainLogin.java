package dev.freshet.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.FilterInputStream;
import java.io.FilterOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Properties;
import javax.net.SocketFactory;
import javax.net.ssl.SSLSocket;
import org.aopalliance.intercept.MethodInterceptor;
import org.postgresql.Driver;
import org.postgresql.PGProperty;
import org.postgresql.core.SocketFactoryFactory;
import org.postgresql.ssl.WrappedFactory;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.aop.support.AopUtils;

/**
 * Logs in as psql does, so that the session has the server's own TimeZone and DateStyle.
 *
 * <p>The driver names both in its startup packet, which hides the server's values from everybody but a superuser, and it has no option
 * against that. So these sockets take the two out of the packet. They also keep the server's DateStyle from the driver, which would
 * refuse any but ISO. Read nothing but text through such a connection.
 */
public final class PlainLogin {
    private static final String OWN_SSL_FACTORY = "freshet.sslfactory";

    public static Connection open(String url, Properties defaults) throws SQLException {
        Properties settings = requireNonNull(Driver.parseURL(url, defaults));
        settings.setProperty(OWN_SSL_FACTORY, requireNonNull(PGProperty.SSL_FACTORY.getOrDefault(settings)));
        PGProperty.SSL_FACTORY.set(settings, SecureSockets.class.getName());
        PGProperty.SOCKET_FACTORY.set(settings, Sockets.class.getName());
        PGProperty.GSS_ENC_MODE.set(settings, "disable");
        return requireNonNull(new Driver().connect("jdbc:postgresql://", settings));
    }

    /** The driver asks only for a socket that is not yet connected. */
    public static final class Sockets extends SocketFactory {
        @Override
        public Socket createSocket() {
            Filter filter = new Filter();
            return new Socket() {
                @Override
                public InputStream getInputStream() throws IOException {
                    return filter.answers(super.getInputStream());
                }

                @Override
                public OutputStream getOutputStream() throws IOException {
                    return filter.requests(super.getOutputStream());
                }
            };
        }

        @Override
        public Socket createSocket(String host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
            throw new UnsupportedOperationException();
        }

        @Override
        public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
            throw new UnsupportedOperationException();
        }
    }

    /** Wraps the sockets that the connection would have had, so that certificates and channel binding are checked as ever. */
    public static final class SecureSockets extends WrappedFactory {
        /** No proxy can be defined in the JDK's own package. */
        abstract static class Secured extends SSLSocket {}

        public SecureSockets(Properties settings) throws SQLException {
            Properties own = (Properties) settings.clone();
            PGProperty.SSL_FACTORY.set(own, settings.getProperty(OWN_SSL_FACTORY));
            factory = SocketFactoryFactory.getSslSocketFactory(own);
        }

        @Override
        public Socket createSocket(Socket plain, String host, int port, boolean autoClose) throws IOException {
            Socket secure = super.createSocket(plain, host, port, autoClose);
            Filter filter = new Filter();
            ProxyFactory proxy = new ProxyFactory();
            proxy.setTargetClass(Secured.class);
            proxy.addAdvice((MethodInterceptor) call -> switch (call.getMethod().getName()) {
                case "getInputStream" -> filter.answers(secure.getInputStream());
                case "getOutputStream" -> filter.requests(secure.getOutputStream());
                default -> AopUtils.invokeJoinpointUsingReflection(secure, call.getMethod(), call.getArguments());
            });
            return (Socket) proxy.getProxy(Secured.class.getClassLoader());
        }
    }

    /** Changes nothing until it has seen a startup packet, which it never does underneath TLS. */
    private static final class Filter {
        private static final int PROTOCOL = 3;

        private boolean started;

        OutputStream requests(OutputStream server) {
            return new FilterOutputStream(server) {
                @Override
                public void write(byte[] bytes, int offset, int length) throws IOException {
                    ByteBuffer packet = ByteBuffer.wrap(bytes, offset, length);
                    if (started || length < 8 || packet.getInt() != length || packet.getShort() != PROTOCOL) {
                        out.write(bytes, offset, length);
                        return;
                    }
                    started = true;
                    byte[] rest = new String(bytes, offset + 4, length - 4, ISO_8859_1)
                            .replaceAll("(?<=\0)(DateStyle|TimeZone)\0[^\0]*\0", "")
                            .getBytes(ISO_8859_1);
                    out.write(ByteBuffer.allocate(rest.length + 4)
                            .putInt(rest.length + 4)
                            .put(rest)
                            .array());
                }
            };
        }

        InputStream answers(InputStream server) {
            return new FilterInputStream(server) {
                private ByteArrayInputStream message = new ByteArrayInputStream(new byte[0]);

                @Override
                public int read(byte[] bytes, int offset, int length) throws IOException {
                    while (started && message.available() == 0) {
                        DataInputStream next = new DataInputStream(in);
                        byte kind = next.readByte();
                        int size = next.readInt();
                        byte[] body = next.readNBytes(size - 4);
                        if (kind != 'S' || !new String(body, ISO_8859_1).startsWith("DateStyle\0")) {
                            message = new ByteArrayInputStream(ByteBuffer.allocate(body.length + 5)
                                    .put(kind)
                                    .putInt(size)
                                    .put(body)
                                    .array());
                        }
                    }
                    return (started ? message : in).read(bytes, offset, length);
                }
            };
        }
    }
}
