"""A chart repository on loopback, which serves the folder DIR. Files beside that folder steer it.

DIR.port   written once it listens
DIR.auth   USER:PASSWORD that every request must bring
DIR.log    gets a line for each request: its path, and the login that it brought
"""
import base64
import ssl
import sys
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

folder, *certificate = sys.argv[1:]


class Repository(SimpleHTTPRequestHandler):
    def __init__(self, *args):
        super().__init__(*args, directory=folder)

    def do_GET(self):
        login = base64.b64decode(self.headers.get("Authorization", "").removeprefix("Basic ")).decode()
        with open(folder + ".log", "a") as log:
            print(self.path, login, file=log)
        auth = Path(folder + ".auth")
        if auth.exists() and login != auth.read_text().strip():
            return self.send_error(401)
        super().do_GET()


server = ThreadingHTTPServer(("127.0.0.1", 0), Repository)
if certificate:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate)
    server.socket = context.wrap_socket(server.socket, server_side=True)
Path(folder + ".port").write_text(str(server.server_port))
server.serve_forever()
