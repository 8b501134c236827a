"""Servers on the loopback address, and ways to watch a job that is still running."""

import base64
import contextlib
import http.server
import io
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
from PIL import Image

from support import CVOCL, ProgramTest

HOST = "127.0.0.1"
PASSWORD = "s3cr@t/Zq:x#7?w&k=% y"
# No part of it may be shown.
PASSWORD_PARTS = ("s3cr", "Zq", "x#7", "w&k")
PATIENCE = 120

for variable in ("http_proxy", "https_proxy"):
    os.environ.pop(variable, None)


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def udp_input(port):
    """FFmpeg cancels the thread that fills its queue, which ThreadSanitizer takes for a fault."""
    return f"udp://{HOST}:{port}" + ("?fifo_size=0" if "TSAN_OPTIONS" in os.environ else "")


def is_bound(port, protocol):
    """Asking by a connection would use up a server that takes only one."""
    rows = [line.split() for line in Path("/proc/net", protocol).read_text().splitlines()[1:]]
    return any(row[1].endswith(f":{port:04X}") and (protocol == "udp" or row[3] == "0A") for row in rows)


def jpeg(level, size=(64, 48)):
    file = io.BytesIO()
    Image.new("RGB", size, (level,) * 3).save(file, "JPEG")
    return file.getvalue()


class Site(http.server.SimpleHTTPRequestHandler):
    """A folder, of which /private/ needs the password, and an MJPEG camera at /camera."""

    def log_message(self, *_):
        pass

    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path.startswith("/private/"):
            login = base64.b64encode(f"admin:{PASSWORD}".encode()).decode()
            if self.headers["Authorization"] != f"Basic {login}":
                return self.answer(401, {"WWW-Authenticate": 'Basic realm="test"', "Content-Length": 0})
            self.path = self.path.removeprefix("/private")
        with contextlib.suppress(OSError):
            if self.path.startswith("/camera"):
                self.answer(200, {"Content-Type": "multipart/x-mixed-replace; boundary=frame"})
                for frame in self.server.camera():
                    self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\n"
                                     b"Content-Length: %d\r\n\r\n%s\r\n" % (len(frame), frame))
            elif self.path.startswith(("/unsized/", "/cut/")):
                whole = Path(self.directory, self.path.rpartition("/")[2]).read_bytes()
                is_cut = self.path.startswith("/cut/")
                self.answer(200, {"Content-Length": len(whole)} if is_cut else {})
                self.wfile.write(whole[:len(whole) // 2] if is_cut else whole)
            else:
                super().do_GET()

    def do_POST(self):
        with open(Path(self.directory, "posted"), "wb") as file:
            while size := int(self.rfile.readline(), 16):
                file.write(self.rfile.read(size + 2)[:-2])
        self.server.asked.append(self.path)

    def answer(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()


class NetworkTest(ProgramTest):
    def until(self, condition, what):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline, f"waited in vain for {what}")
            time.sleep(0.05)
        return result

    def spawn(self, *command, **streams):
        process = subprocess.Popen(list(map(str, command)), cwd=self.folder, stdin=subprocess.DEVNULL,
                                   **streams)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def start(self, *arguments):
        with open(self.folder / "log", "w") as log:
            return self.spawn(CVOCL, *arguments, "--no-opencl", stdout=subprocess.PIPE, stderr=log, text=True)

    def log(self):
        return (self.folder / "log").read_text()

    def finish(self, job, status=0, interrupt=False):
        if interrupt:
            job.send_signal(signal.SIGINT)
        job.wait(PATIENCE)
        self.assertEqual(job.returncode, status, self.log())
        return job.stdout.read()

    def job(self, *arguments, status=0):
        return self.cvocl(*arguments, "--no-opencl", status=status)

    def ffmpeg(self, *arguments):
        return subprocess.run(["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, arguments)],
                              cwd=self.folder, check=True, stdout=subprocess.PIPE).stdout

    def clip(self, name, *options, seconds=1, size="64x48"):
        sound = ["-f", "lavfi", "-i", f"sine=duration={seconds}", "-c:a", "aac"]
        as_a_camera = ["-bf", 0, "-x264-params", "aud=1"]
        self.ffmpeg("-f", "lavfi", "-i", f"testsrc=size={size}:rate=25:duration={seconds}",
                    *(as_a_camera if name.endswith("h264") else sound),
                    "-c:v", "libx264", "-pix_fmt", "yuv420p", "-g", 10, *options, name)
        return name

    def packets(self, name, kind="v"):
        """Their times, in order. A file that does not play has none."""
        done = subprocess.run(["ffprobe", "-v", "error", "-select_streams", kind, "-show_entries",
                               "packet=pts_time", "-of", "json", name], cwd=self.folder, capture_output=True)
        return [float(packet["pts_time"]) for packet in json.loads(done.stdout or "{}").get("packets", [])]

    def frames(self, name, size=(64, 48)):
        pixels = self.ffmpeg("-i", name, "-vsync", "passthrough", "-enc_time_base", "1:90000",
                             "-f", "rawvideo", "-pix_fmt", "gray", "-")
        return np.frombuffer(pixels, np.uint8).reshape(-1, size[1], size[0])

    def rows(self, name="t.csv"):
        return self.table(name) if (self.folder / name).exists() else []

    def site(self, camera=None, certificate=None):
        server = http.server.ThreadingHTTPServer(
            (HOST, 0), lambda *arguments: Site(*arguments, directory=self.folder))
        server.asked, server.camera = [], camera
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(self.folder / certificate, self.folder / "key.pem")
            server.socket = context.wrap_socket(server.socket, server_side=True)
        server.place = f"{HOST}:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return server

    def rtsp_camera(self, clip, port=0, sound=None):
        server = self.spawn(sys.executable, Path(__file__).with_name("rtsp_camera.py"), port, PASSWORD, clip,
                            *([sound] if sound else []), stdout=subprocess.PIPE)
        server.port = int(server.stdout.readline())
        server.url = f"rtsp://admin:{PASSWORD}@{HOST}:{server.port}/stream"
        return server

    def listening_ffmpeg(self, port, protocol, *arguments):
        server = self.spawn("ffmpeg", "-v", "fatal", "-nostdin", "-y", *arguments,
                            stderr=subprocess.DEVNULL)
        self.until(lambda: is_bound(port, protocol), "ffmpeg to listen")
        return server

    def silent_listener(self):
        listener = socket.create_server((HOST, 0))
        self.addCleanup(listener.close)
        return listener, f"{HOST}:{listener.getsockname()[1]}"

    def assert_hidden(self, *texts, secrets=PASSWORD_PARTS):
        for text in texts:
            for secret in secrets:
                self.assertNotIn(secret, text)
