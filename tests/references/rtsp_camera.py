"""A network camera on the loopback address: GStreamer's RTSP server, with a password and a microphone.

    rtsp_camera.py PORT PASSWORD CLIP.h264 [SOUND.aac]

It prints its port, and plays the clip to each client at /stream, again and again at 25 frames a second.
"""

import itertools
import sys
from pathlib import Path

import gi

gi.require_version("Gst", "1.0")
gi.require_version("GstRtsp", "1.0")
gi.require_version("GstRtspServer", "1.0")
from gi.repository import GLib, Gst, GstRtsp, GstRtspServer  # noqa: E402

PIPELINE = """( appsrc name=frames is-live=true format=time
                  caps=video/x-h264,stream-format=byte-stream,alignment=au ! rtph264pay name=pay0 pt=96
                {} name=pay1 )"""
MICROPHONE = """audiotestsrc is-live=true samplesperbuffer=320 ! audio/x-raw,rate=8000,channels=1
                  ! alawenc ! rtppcmapay"""
AAC = "filesrc location={} ! aacparse ! rtpmp4gpay pt=97"
DELIMITER = b"\0\0\0\1\x09"


def play(media, frames):
    source = media.get_element().get_by_name("frames")
    numbers = itertools.count()

    def push(*_):
        number = next(numbers)
        buffer = Gst.Buffer.new_wrapped(frames[number % len(frames)])
        buffer.pts, buffer.duration = number * Gst.SECOND // 25, Gst.SECOND // 25
        source.emit("push-buffer", buffer)

    source.connect("need-data", push)


def main(port, password, clip, sound=None):
    Gst.init(None)
    frames = [DELIMITER + frame for frame in Path(clip).read_bytes().split(DELIMITER)[1:]]
    factory = GstRtspServer.RTSPMediaFactory()
    factory.set_launch(PIPELINE.format(AAC.format(sound) if sound else MICROPHONE))
    factory.set_protocols(GstRtsp.RTSPLowerTrans.TCP)
    factory.connect("media-configure", lambda _, media: play(media, frames))
    permissions = GstRtspServer.RTSPPermissions()
    for permission in ("media.factory.access", "media.factory.construct"):
        permissions.add_permission_for_role("viewer", permission, True)
    factory.set_permissions(permissions)
    token = GstRtspServer.RTSPToken()
    token.set_string("media.factory.role", "viewer")
    login = GstRtspServer.RTSPAuth()
    login.set_supported_methods(GstRtsp.RTSPAuthMethod.DIGEST)
    login.add_digest("admin", password, token)

    server = GstRtspServer.RTSPServer(address="127.0.0.1", service=port)
    server.set_auth(login)
    server.get_mount_points().add_factory("/stream", factory)
    server.attach(None)
    print(server.get_bound_port(), flush=True)
    GLib.MainLoop().run()


if __name__ == "__main__":
    main(*sys.argv[1:])
