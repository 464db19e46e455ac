package io.bloomgate.spring;

import com.google.common.base.Throwables;
import jakarta.servlet.ServletOutputStream;
import jakarta.servlet.WriteListener;
import jakarta.servlet.http.HttpServletResponse;
import jakarta.servlet.http.HttpServletResponseWrapper;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.lang.reflect.InvocationTargetException;

/** A response that runs a task before each call by which a part of it could reach the client. */
final class HeldResponse extends HttpServletResponseWrapper {
    private final Runnable beforeSending;

    HeldResponse(HttpServletResponse response, Runnable beforeSending) {
        super(response);
        this.beforeSending = beforeSending;
    }

    @Override
    public ServletOutputStream getOutputStream() throws IOException {
        return new HeldStream(super.getOutputStream());
    }

    @Override
    public PrintWriter getWriter() throws IOException {
        PrintWriter target = super.getWriter();
        return new PrintWriter(new HeldWriter(target)) {
            @Override
            public boolean checkError() {
                beforeSending.run();
                return target.checkError();
            }
        };
    }

    @Override
    public void flushBuffer() throws IOException {
        beforeSending.run();
        super.flushBuffer();
    }

    @Override
    public void sendError(int status) throws IOException {
        beforeSending.run();
        super.sendError(status);
    }

    @Override
    public void sendError(int status, String message) throws IOException {
        beforeSending.run();
        super.sendError(status, message);
    }

    @Override
    public void sendRedirect(String location) throws IOException {
        beforeSending.run();
        super.sendRedirect(location);
    }

    /** Overrides a method of Servlet 6.1, as the next two do. The starter is compiled against 6.0. */
    public void sendRedirect(String location, int status) throws IOException {
        sendRedirect(location, status, true);
    }

    public void sendRedirect(String location, boolean clearBuffer) throws IOException {
        sendRedirect(location, SC_FOUND, clearBuffer);
    }

    public void sendRedirect(String location, int status, boolean clearBuffer) throws IOException {
        beforeSending.run();
        try {
            HttpServletResponse.class
                    .getMethod("sendRedirect", String.class, int.class, boolean.class)
                    .invoke(getResponse(), location, status, clearBuffer);
        } catch (InvocationTargetException e) {
            Throwables.throwIfInstanceOf(e.getTargetException(), IOException.class);
            Throwables.throwIfUnchecked(e.getTargetException());
            throw new IOException(e);
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This redirect needs Servlet 6.1.", e);
        }
    }

    private final class HeldStream extends ServletOutputStream {
        private final ServletOutputStream target;

        HeldStream(ServletOutputStream target) {
            this.target = target;
        }

        @Override
        public void write(int oneByte) throws IOException {
            beforeSending.run();
            target.write(oneByte);
        }

        @Override
        public void write(byte[] bytes, int offset, int length) throws IOException {
            beforeSending.run();
            target.write(bytes, offset, length);
        }

        /** A container may encode the text in its own way. */
        @Override
        public void print(String text) throws IOException {
            beforeSending.run();
            target.print(text);
        }

        @Override
        public void flush() throws IOException {
            beforeSending.run();
            target.flush();
        }

        @Override
        public void close() throws IOException {
            beforeSending.run();
            target.close();
        }

        @Override
        public boolean isReady() {
            return target.isReady();
        }

        @Override
        public void setWriteListener(WriteListener listener) {
            target.setWriteListener(listener);
        }
    }

    private final class HeldWriter extends Writer {
        private final PrintWriter target;

        HeldWriter(PrintWriter target) {
            this.target = target;
        }

        @Override
        public void write(char[] text, int offset, int length) {
            beforeSending.run();
            target.write(text, offset, length);
        }

        @Override
        public void write(String text, int offset, int length) {
            beforeSending.run();
            target.write(text, offset, length);
        }

        @Override
        public void flush() {
            beforeSending.run();
            target.flush();
        }

        @Override
        public void close() {
            beforeSending.run();
            target.close();
        }
    }
}
