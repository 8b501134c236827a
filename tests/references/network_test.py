"""URLs as inputs and outputs, against servers that the tests start."""

import itertools
import json
import os
import re
import select
import shlex
import socket
import subprocess
import threading
import time
from unittest import mock

import numpy as np
from PIL import Image

from servers import HOST, PASSWORD, PATIENCE, NetworkTest, free_port, is_bound, jpeg, udp_input
from support import CVOCL, ROOT, photograph

KEY = "Kq7-stream-key"


def steady_camera(size=(64, 48), count=None):
    for _ in itertools.islice(itertools.count(), count):
        yield jpeg(90, size)
        time.sleep(0.04)


class Files(NetworkTest):
    def test_a_video_keeps_every_frame_and_its_sound(self):
        place = self.site().place
        # The server cannot seek, and the MP4 has its index at the end.
        for name, folder in (("a.mp4", ""), ("a.ts", ""), ("a.mkv", "unsized/")):
            with self.subTest(name):
                self.clip(name, "-qp", 0, "-metadata", "title=Harbour")
                self.job("invert", name, "-o", "local.mkv", "--quality", 100)
                self.job("invert", f"http://{place}/{folder}{name}", "-o", "far.mkv", "--quality", 100)
                np.testing.assert_array_equal(self.frames("far.mkv"), self.frames("local.mkv"))
                sounds = [self.ffmpeg("-i", file, "-vn", "-f", "s16le", "-")
                          for file in ("far.mkv", "local.mkv")]
                self.assertEqual(*sounds)

    def test_a_playlist_on_the_server_is_a_video(self):
        self.clip("list.m3u8", "-hls_time", 0.4, "-hls_playlist_type", "vod")
        done = self.job("invert", f"http://{self.site().place}/list.m3u8", "--discard", "--json")
        self.assertEqual(json.loads(done.stdout)["frames"], 25)

    def test_a_file_that_breaks_off_fails(self):
        place = self.site().place
        for name in (self.clip("a.ts", seconds=4), self.clip("a.mp4")):
            self.job("invert", f"http://{place}/cut/{name}", "-o", "no.mp4", status=1)
            self.assertFalse((self.folder / "no.mp4").exists())

    def test_a_picture_is_read_as_its_file_is_and_named_after_it(self):
        site = self.site()
        Image.fromarray(photograph(60, 40)).save(self.folder / "cup.jpg")
        self.job("invert", "cup.jpg", "-o", "local.jpg")
        self.job("invert", f"http://admin:{PASSWORD}@{site.place}/private/cup.jpg?token={KEY}")
        self.assertEqual((self.folder / "cup.invert.jpg").read_bytes(),
                         (self.folder / "local.jpg").read_bytes())
        self.assertEqual(site.asked[-1], f"/private/cup.jpg?token={KEY}")

    def test_a_certificate_has_to_be_trusted_and_to_name_the_host(self):
        self.clip("list.m3u8", "-hls_time", 0.4, "-hls_playlist_type", "vod")
        subprocess.run("openssl ecparam -genkey -name prime256v1 -out key.pem".split(),
                       cwd=self.folder, check=True)
        for name, host in (("own.pem", f"IP:{HOST}"), ("other.pem", "DNS:camera.invalid")):
            subprocess.run(f"openssl req -x509 -key key.pem -subj /CN=test -addext subjectAltName={host} "
                           f"-out {name}".split(), cwd=self.folder, check=True)
        for served, trusted, status in (("own.pem", "own.pem", 0), ("own.pem", None, 1),
                                        ("other.pem", "other.pem", 1)):
            with self.subTest(served=served, trusted=trusted), \
                    mock.patch.dict(os.environ, {"SSL_CERT_FILE": trusted} if trusted else {}):
                url = f"https://{self.site(certificate=served).place}/list.m3u8"
                done = self.job("invert", url, "--discard", status=status)
                self.assertIn("certificate" if status else "25 frames", done.stderr + done.stdout)


class Streams(NetworkTest):
    def test_each_protocol_is_read(self):
        self.clip("a.mkv")
        for scheme, protocol, container, options, query in (
                ("tcp", "tcp", "mpegts", ["-listen", 1], ""),
                ("tcp", "tcp", "h264", ["-listen", 1], ""),
                ("http", "tcp", "mpegts", ["-listen", 1], "/live"),
                ("rtmp", "tcp", "flv", ["-listen", 1], f"/live/{KEY}"),
                ("srt", "udp", "mpegts", ["-mode", "listener"], f"?passphrase={KEY}"),
                ("udp", None, "mpegts", ["-pkt_size", 1316], "")):
            with self.subTest(scheme=scheme, container=container):
                port = free_port(socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM)
                url = f"{scheme}://{HOST}:{port}{query}"
                sending = ["-re", "-stream_loop", -1, "-i", "a.mkv", "-c", "copy", "-f", container,
                           *options, url]
                server = (self.listening_ffmpeg(port, protocol, *sending) if protocol
                          else self.spawn("ffmpeg", "-v", "fatal", *sending))
                done = self.job("invert", url if protocol else udp_input(port), "-o", "out.mp4",
                                "--frames", 15, "--json", "-v", "--timeout", 60)
                server.kill()
                times = self.packets("out.mp4")
                self.assertEqual((len(self.frames("out.mp4")), times[0]), (15, 0))
                self.assertEqual(times, sorted(set(times)))
                self.assertEqual(bool(self.packets("out.mp4", "a")), container != "h264")
                self.assert_hidden(done.stdout, done.stderr, secrets=[KEY])

    def test_each_protocol_is_written_with_its_sound_and_no_faster_than_it_plays(self):
        self.clip("a.ts")
        for scheme, protocol, options, query in (
                ("tcp", "tcp", ["-listen", 1], ""),
                ("rtmp", "tcp", ["-listen", 1], f"/live/{KEY}"),
                ("rtsp", "tcp", ["-rtsp_flags", "listen"], "/live"),
                ("srt", "udp", ["-mode", "listener"], f"?passphrase={KEY}")):
            with self.subTest(scheme):
                port = free_port(socket.SOCK_STREAM if protocol == "tcp" else socket.SOCK_DGRAM)
                url = f"{scheme}://{HOST}:{port}{query}"
                # FFmpeg 7.1 takes no packet of AAC from RTP for a key frame, and would copy none.
                server = self.listening_ffmpeg(port, protocol, *options, "-i", url, "-c", "copy",
                                               "-copyinkf:a", "got.nut")
                done = self.job("invert", "a.ts", "-o", url, "--json", "-v", "--timeout", 60)
                server.wait(PATIENCE)
                self.assertGreater(json.loads(done.stdout)["seconds"], 0.8)
                self.assertEqual(len(self.frames("got.nut")), 25)
                self.assertGreater(len(self.packets("got.nut", "a")), 35)
                self.assert_hidden(done.stdout, done.stderr, secrets=[KEY])

    def test_datagrams_fit_ethernet_and_hold_a_stream_that_needs_no_reordering(self):
        with socket.socket(type=socket.SOCK_DGRAM) as receiver:
            receiver.bind((HOST, 0))
            job = self.start("invert", self.clip("a.mp4"), "-o", f"udp://{HOST}:{receiver.getsockname()[1]}")
            datagrams = []
            while job.poll() is None or select.select([receiver], [], [], 0)[0]:
                if select.select([receiver], [], [], 0.05)[0]:
                    datagrams.append(receiver.recv(65536))
        self.finish(job)
        self.assertLessEqual(max(map(len, datagrams)), 1316)
        (self.folder / "got.ts").write_bytes(b"".join(datagrams))
        times = self.packets("got.ts")
        self.assertEqual((len(times), times), (25, sorted(times)))

    def test_a_video_is_posted(self):
        site = self.site()
        self.job("invert", self.clip("a.mp4"), "-o", f"http://{site.place}/up.mkv")
        self.until(lambda: site.asked, "the upload")
        self.assertEqual((self.folder / "posted").read_bytes()[:4], b"\x1a\x45\xdf\xa3")
        self.assertEqual(len(self.frames("posted")), 25)

    def test_a_receiver_that_leaves_is_a_failure(self):
        listener, place = self.silent_listener()
        job = self.start("invert", "test:64x48", "--duration", 100, "-o", f"tcp://{place}")
        listener.accept()[0].close()
        self.finish(job, status=1)
        self.assertIn("closed the connection", self.log())

    def test_a_chain_that_is_held_up_goes_on_from_the_newest_frame(self):
        sent_all, done = threading.Event(), threading.Event()
        self.addCleanup(done.set)

        def camera():
            for level in range(0, 200, 5):
                yield jpeg(level, (640, 480))
                time.sleep(0.04)
            sent_all.set()
            while not done.wait(0.04):
                yield jpeg(250, (640, 480))

        # Nobody reads the pipe, which holds two frames, until the camera has come to its last level.
        job = self.spawn(CVOCL, "gray", f"http://{self.site(camera).place}/camera", "-o", "-",
                         "--frames", 35, "--no-opencl", stdout=subprocess.PIPE,
                         stderr=subprocess.DEVNULL)
        self.assertTrue(sent_all.wait(PATIENCE))
        (self.folder / "got.y4m").write_bytes(job.stdout.read())
        self.assertGreater(self.frames("got.y4m", (640, 480))[-1].min(), 240)

    def test_a_camera_that_comes_back_at_another_size_is_recorded_on(self):
        first = self.rtsp_camera(self.clip("small.h264"))
        larger = self.clip("large.h264", size="128x96")
        job = self.start("measure:mean", first.url, "-o", "rec.mp4", "--table", "t.csv", "--reconnect", "1h",
                         "--timeout", 60, "--json", "-v")
        self.until(lambda: len(self.rows()) > 5, "frames")
        first.kill()
        self.until(lambda: "Reconnecting" in self.log(), "a warning")
        self.rtsp_camera(larger, first.port)
        self.until(lambda: "reconnected" in self.log(), "the camera")
        before = len(self.rows())
        self.until(lambda: len(self.rows()) > before + 10, "more frames")
        result = self.finish(job, interrupt=True)

        times, frames = self.packets("rec.mp4"), self.frames("rec.mp4")
        self.assertEqual(times, sorted(set(times)))
        self.assertEqual((len(frames), len(self.rows())), (json.loads(result)["frames"],) * 2)
        self.assertLess(np.abs(frames[-1].astype(int) - frames[0]).mean(), 20)
        self.assertIn("size changes", self.log())
        self.assertAlmostEqual(self.packets("rec.mp4", "a")[-1], times[-1], delta=1)
        self.assert_hidden(result, self.log(), (self.folder / "t.csv").read_text())

    def test_a_cameras_sound_can_be_copied_from_its_recording(self):
        self.ffmpeg("-f", "lavfi", "-i", "sine=duration=60:sample_rate=16000", "sound.aac")
        camera = self.rtsp_camera(self.clip("a.h264"), sound="sound.aac")
        for name in ("rec.mp4", "rec.mkv"):
            self.job("invert", camera.url, "-o", name, "--frames", 15, "--timeout", 60)
            # It copies from the first key frame on.
            self.ffmpeg("-i", name, "-c", "copy", "copied.nut")
            self.assertGreater(len(self.packets("copied.nut", "a")), 3, name)

    def test_a_sender_that_starts_anew_keeps_the_times_rising(self):
        port = free_port(socket.SOCK_DGRAM)
        url = f"udp://{HOST}:{port}"
        job = self.start("measure:mean", udp_input(port), "-o", "rec.mkv", "--table", "t.csv",
                         "--timeout", "1h")
        self.until(lambda: is_bound(port, "udp"), "the port")
        self.clip("a.mp4")
        for offset in (5000, 0):
            self.ffmpeg("-re", "-i", "a.mp4", "-c", "copy", "-output_ts_offset", offset, "-f", "mpegts", url)
        self.until(lambda: any(int(row["frame"]) > 40 for row in self.rows()), "the second sender's frames")
        self.finish(job, interrupt=True)
        steps = np.diff(self.packets("rec.mkv"))
        self.assertTrue(0.001 < steps.min() <= steps.max() < PATIENCE, steps)

    def test_a_camera_that_stays_away_leaves_a_whole_recording(self):
        visits = iter([steady_camera(count=20)])
        url = f"http://{self.site(lambda: next(visits, [])).place}/camera"
        done = self.job("invert", url, "-o", "rec.mp4", "--reconnect", 0.3, "--json", status=1)
        self.assertIn("did not come back within 0.3 s", done.stderr)
        self.assertEqual(len(self.frames("rec.mp4")), json.loads(done.stdout)["frames"])

    def test_a_sender_that_closes_ends_the_job(self):
        port = free_port()
        url = f"tcp://{HOST}:{port}"
        self.listening_ffmpeg(port, "tcp", "-re", "-i", self.clip("a.mp4"), "-c", "copy", "-f", "mpegts",
                              "-listen", 1, url)
        self.job("invert", url, "-o", "last/{frame}.png", "--reconnect", 0)
        self.assertTrue((self.folder / "last/24.png").exists())

    def test_explain_and_compare_take_a_camera(self):
        url = f"http://admin:{PASSWORD}@{self.site(steady_camera).place}/private/camera"
        explained = self.job("explain", "invert", url)
        self.assertIn("64x48", explained.stdout)
        compared = self.cvocl("invert", url, "--compare", "--frames", 2, "--runs", 1, "--json",
                              "--report", "r.html")
        self.assertEqual(json.loads(compared.stdout)["frames"], 2)
        self.assert_hidden(explained.stdout, compared.stdout, compared.stderr)
        self.assert_hidden((self.folder / "r.html").read_text(), secrets=["s3cr@"])


class Manual(NetworkTest):
    def test_its_commands_run_with_these_servers_for_theirs(self):
        for name in ("clip.mp4", "in.mp4"):
            self.clip(name)
        site, port = self.site(steady_camera), free_port()
        receiver = f"rtmp://{HOST}:{port}/live/KEY"
        self.listening_ffmpeg(port, "tcp", "-listen", 1, "-i", receiver, "-c", "copy", "got.flv")
        stand_ins = {"rtsp://admin:PASSWORD@camera.example/stream": self.rtsp_camera(self.clip("a.h264")).url,
                     "http://camera.example/camera.mjpg": f"http://{site.place}/camera.mjpg",
                     "https://files.example/clip.mp4": f"http://{site.place}/clip.mp4",
                     "rtmp://server.example/live/KEY": receiver}
        commands = re.findall(r"^cvocl (.*://.*)", (ROOT / "docs/network.md").read_text(), re.MULTILINE)
        self.assertTrue(commands)
        for command in commands:
            with self.subTest(command):
                words = [stand_ins[word] if "://" in word else word
                         for word in shlex.split(command, comments=True)]
                display = [] if "-o" in words else ["xvfb-run", "--auto-servernum"]
                # Ubuntu 24.04's xvfb-run mixes standard error into the output.
                job = ["sh", "-c", '"$@" >job.json', "sh", CVOCL, *words]
                done = subprocess.run([*display, *job, "--frames", "3", "--no-opencl", "--json"],
                                      cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE)
                self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
                self.assertEqual(json.loads((self.folder / "job.json").read_text())["frames"],
                                 1 if "now.png" in words else 3)


class Failures(NetworkTest):
    def test_they_are_told_apart(self):
        rtsp, http = f"{HOST}:{self.rtsp_camera(self.clip('a.h264')).port}", self.site().place
        nobody, silent = f"{HOST}:{free_port()}", self.silent_listener()[1]
        (self.folder / "page.html").write_text("<html>Log in</html>")
        login = f"admin:{PASSWORD}@"
        for url, words in ((f"rtsp://{login}{nobody}/stream", "connection was refused"),
                           (f"rtsp://{login[:-1]}!@{rtsp}/stream", "password is wrong"),
                           (f"rtsp://{rtsp}/stream", "needs a password"),
                           (f"rtsp://{login}{rtsp}/other", "nothing at this path"),
                           (f"rtsp://{login}{silent}/stream", "timed out after 0.2 s"),
                           (f"http://{login}{nobody}/a.png", "connection was refused"),
                           (f"http://{login[:-1]}!@{http}/private/a.mp4", "password is wrong"),
                           (f"http://{login}{http}/private/a.mp4", "nothing at this path"),
                           (f"http://{login}{http}/page.html", "no video"),
                           (f"http://{login}{silent}/a.png", "timed out"),
                           (f"rtmp://{silent}/live/s3cr", "timed out"),
                           (f"tcp://{silent}", "timed out"),
                           (udp_input(free_port(socket.SOCK_DGRAM)), "timed out"),
                           (f"srt://{HOST}:{free_port(socket.SOCK_DGRAM)}?mode=listener", "timed out")):
            with self.subTest(url):
                done = self.job("invert", url, "--discard", "--json", "-v", "--timeout",
                                0.2 if "timed" in words else 60, status=1)
                self.assertIn(words, done.stderr)
                self.assert_hidden(done.stdout, done.stderr)

    def test_a_wrong_passphrase(self):
        port = free_port(socket.SOCK_DGRAM)
        listening = f"srt://{HOST}:{port}?mode=listener&passphrase=0123456789"
        self.listening_ffmpeg(port, "udp", "-i", listening, "no.nut")
        done = self.job("invert", "test:64x48", "-o", f"srt://{HOST}:{port}?passphrase={KEY}", "-v", status=1)
        self.assertRegex(done.stderr, r"\Acvocl: error: .*passphrase=\*\*\*: the passphrase is wrong.*\n\Z")

    def test_ctrl_c_ends_any_wait(self):
        for scheme, is_output in (("rtsp", False), ("http", False), ("rtmp", True)):
            with self.subTest(scheme):
                listener, place = self.silent_listener()
                url = f"{scheme}://{place}/live"
                job = self.start("invert", *(["test:64x48", "-o", url] if is_output else [url, "--discard"]),
                                 "--timeout", "1h")
                with listener.accept()[0]:
                    self.finish(job, status=130, interrupt=True)
        port = free_port(socket.SOCK_DGRAM)
        job = self.start("invert", udp_input(port), "--discard", "--timeout", "1h")
        self.until(lambda: is_bound(port, "udp"), "the port")
        self.finish(job, status=130, interrupt=True)


class Secrets(NetworkTest):
    def test_a_plan_shows_none_and_connects_to_nothing(self):
        listener, place = self.silent_listener()
        for typed, shown in ((f"rtsp://admin:{PASSWORD}@{place}/a", f"rtsp://admin:***@{place}/a"),
                             (f"rtsp://admin:123/4@{place}/a", f"rtsp://admin:***@{place}/a"),
                             (f" RTSP://admin:#@{place}/a\r", f"RTSP://admin:***@{place}/a"),
                             (f"https://{KEY}@{place}/a", f"https://***@{place}/a"),
                             (f"http://{place}/a@2x.mp4", f"http://{place}/a@2x.mp4"),
                             (f"http://{place}/a?{KEY}==", f"http://{place}/a?***"),
                             (f"http://{place}/a?channel=1&sig=a&b=c", f"http://{place}/a?channel=1&sig=***"),
                             (f"rtsp://{place}/user=a_password=b.sdp", f"rtsp://{place}/user=a_password=***"),
                             (f"srt://{place}?passphrase=a&b&mode=caller",
                              f"srt://{place}?passphrase=***&mode=caller"),
                             (f"rtmp://{place}/live/{KEY}", f"rtmp://{place}/live/***")):
            with self.subTest(typed):
                done = self.job("invert", typed, "-o", "out/{name}.mp4", "--dry-run")
                name = "a@2x" if "a@2x" in typed else "stream"
                self.assertEqual(done.stdout.splitlines()[0], f"{shown} -> out/{name}.mp4")
        done = self.job("invert", f"rtmp://{place}/live/a", f"--output=rtmp://{place}/live/b", "--dry-run")
        self.assertIn(f"rtmp://{place}/live/*** -> rtmp://{place}/live/****\n", done.stdout)
        self.assertFalse(select.select([listener], [], [], 0)[0])

    def test_a_slip_shows_none(self):
        listener, place = self.silent_listener()
        url = f"rtsp://admin:{PASSWORD}@{place}/a"
        for words in ([url], [url, "invert"], ["invert", url, url], ["invert", "f" + url],
                      ["invert", "-x" + url], ["invert", "test:8x8", "--table", url],
                      [f"overlay:{url}", "test:8x8"], [f"save:{url}", "test:8x8"],
                      ["invert", "test:8x8", "--frames", url], ["help", url],
                      *(["invert", url.replace("://", slip)] for slip in (":/", "//", ":", ";//")),
                      ["invert", url.removeprefix("rtsp://")],
                      ["invert", "test:8x8", "-o", url.replace("://", ":/")],
                      ["invert", f"http://a:s3cr@{place}/a@{HOST}"]):
            with self.subTest(words):
                done = self.cvocl(*words, status=2)
                self.assert_hidden(done.stdout, done.stderr)
        self.assertFalse(select.select([listener], [], [], 0)[0])

    def test_tags_that_repeat_one_are_not_copied(self):
        self.clip("a.mkv", "-metadata", f"comment=for {KEY}", "-metadata", "title=Harbour")
        self.job("invert", f"http://{self.site().place}/a.mkv?token={KEY}", "-o", "out.mkv")
        written = (self.folder / "out.mkv").read_bytes()
        self.assertEqual((b"Harbour" in written, KEY.encode() in written), (True, False))


class Confinement(NetworkTest):
    def playlists(self, target, port):
        return {"m3u8": f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
                "ffconcat": f"ffconcat version 1.0\nfile '{target}'\n",
                "sdp": f"v=0\no=- 0 0 IN IP4 {HOST}\ns=a\nc=IN IP4 {HOST}\nt=0 0\nm=video {port} RTP/AVP 96\n"
                       "a=rtpmap:96 H264/90000\n",
                "mpd": '<MPD xmlns="urn:mpeg:dash:schema:mpd:2011" type="static" '
                       'profiles="urn:mpeg:dash:profile:isoff-on-demand:2011"><Period>'
                       '<AdaptationSet contentType="video"><Representation id="0" bandwidth="1">'
                       f'<BaseURL>{target}</BaseURL></Representation></AdaptationSet></Period></MPD>'}

    def test_no_file_opens_the_network(self):
        site = self.site()
        url = f"http://{site.place}/{self.clip('a.ts')}"
        (self.folder / "in").mkdir()
        for extension, text in self.playlists(url, site.server_port).items():
            with self.subTest(extension):
                for name in (f"in/list.{extension}", f"in/{extension}.mp4"):
                    (self.folder / name).write_text(text)
                    self.job("invert", name, "-o", "no.mp4", status=1)
                os.mkfifo(self.folder / f"pipe.{extension}")
                job = self.start("invert", f"pipe.{extension}", "-o", "no.mp4")
                (self.folder / f"pipe.{extension}").write_text(text)
                self.finish(job, status=1)
                done = subprocess.run([CVOCL, "invert", "-", "-o", "no.mp4"], cwd=self.folder, input=text,
                                      capture_output=True, text=True)
                self.assertEqual(done.returncode, 1, done.stderr)
        self.job("invert", "in", "-o", "out/", status=1)

        (self.folder / "list.txt").write_text(f"http://admin:{PASSWORD}@{site.place}/a.ts\n")
        done = self.job("invert", "--files-from", "list.txt", "-o", "out/", "--json", status=1)
        self.assertIn("typed as an argument", done.stderr)
        self.assert_hidden(done.stdout, done.stderr)

        # These are all files below the folder "http:".
        self.job("each:u=http", "a.ts", "-o", "{u}" + url.removeprefix("http"))
        self.job("invert", f"./{url}", "-o", "out.mp4")
        self.job("mix:" + url.replace(":", "\\:"), "a.ts", "--discard")
        (self.folder / "list.txt").write_text(url)
        self.job("invert", "--files-from", "list.txt", "-o", "out/")
        for name in (f"tcp:{site.place}.ts", "concat:a.ts"):
            (self.folder / name).write_bytes((self.folder / "a.ts").read_bytes())
            self.job("invert", name, "--discard")
        self.assertEqual(site.asked, [])

    def test_a_server_opens_no_file_and_no_other_server(self):
        site, other = self.site(), self.site()
        self.clip("a.ts")
        for target in (f"file:{self.folder}/a.ts", f"crypto+file:{self.folder}/a.ts",
                       f"http://{other.place}/a.ts"):
            for extension, text in self.playlists(target, other.server_port).items():
                with self.subTest(target=target, extension=extension):
                    (self.folder / f"list.{extension}").write_text(text)
                    done = self.job("invert", f"http://{site.place}/list.{extension}", "--discard",
                                    status=1)
                    self.assertIn("points elsewhere", done.stderr)
        self.assertEqual(other.asked, [])
