"""A small server that follows the Schema Registry's documented API for reading schemas."""

import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import fastavro


class RegistryServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.schemas, self.requests = {}, []
        self.authorization = self.outage = None

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,)).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def register(self, schema, subject="subject", **more):
        """Returns the five bytes that open a message of this schema."""
        id = len(self.schemas) + 1
        entry = {"schema": json.dumps(schema), **more}
        self.schemas |= {f"/schemas/ids/{id}": entry, f"/subjects/{subject}/versions/1": entry}
        return b"\0" + id.to_bytes(4)


def avro(schema, datum):
    data = io.BytesIO()
    fastavro.schemaless_writer(data, schema, datum)
    return data.getvalue()


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, path = self.server, unquote(self.path)
        server.requests.append(path)
        if server.outage:
            status, answer = 500, {"error_code": 50001, "message": "Error in the backend datastore"}
        elif self.headers["Authorization"] != server.authorization:
            status, answer = 401, {"error_code": 401, "message": "Unauthorized"}
        elif path in server.schemas:
            status, answer = 200, server.schemas[path]
        else:
            status, answer = 404, {"error_code": 40403 if path.startswith("/schemas/ids/") else 404, "message": "None"}
        self.send_response(status)
        self.send_header("Content-Type", "application/vnd.schemaregistry.v1+json")
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *_):
        pass
