"""A static web server on loopback that counts what it sends, and misbehaves on request."""

import contextlib
import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class WebServer(contextlib.AbstractContextManager):
    def __init__(self, folder, tls=None):
        self.faults = {}  # by a part of the path: a function of the handler, which answers instead
        self.requests = []
        self.sent = 0  # bytes, headers included
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(_Handler, self, directory=folder))
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *failure):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()


class _Handler(SimpleHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def __init__(self, owner, *arguments, **options):
        self.owner = owner
        with contextlib.suppress(ConnectionError):
            super().__init__(*arguments, **options)

    def setup(self):
        super().setup()
        write = self.wfile.write

        def counted(content):
            self.owner.sent += len(content)
            return write(content)

        self.wfile.write = counted

    def do_GET(self):
        self.owner.requests.append(self.path)
        fault = next((fault for part, fault in self.owner.faults.items() if part in self.path), None)
        if fault:
            self.close_connection = True
            fault(self)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass
