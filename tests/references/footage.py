"""Videos that FFmpeg's own programs make and judge."""

import json
import subprocess

import numpy as np

from support import CVOCL, ProgramTest, version_of

RATE = 48000
LOSSLESS = ("--quality", 100)


def numbered(seconds, rate="25"):
    """An input for FFmpeg whose frames spell their numbers in eight bars."""
    bars = "16+219*mod(floor(N/pow(2,floor(X/8))),2)"
    return "-f", "lavfi", "-i", f"color=s=64x16:r={rate}:d={seconds},format=yuv420p,geq='{bars}':128:128"


def sweep(seconds):
    """An input for FFmpeg whose sound is like itself at no other time."""
    return "-f", "lavfi", "-i", f"aevalsrc='0.5*sin(2*PI*t*(300+150*t))':s={RATE}:d={seconds}"


def evenly_timed():
    """Options for a Matroska file with sound, whose first frames FFmpeg 4 would make early by the lead-in."""
    return ("-output_ts_offset", 1) if version_of("FFmpeg") < (5, 0) else ()


class FootageTest(ProgramTest):
    def tool(self, *words, **options):
        done = subprocess.run(list(map(str, words)), cwd=self.folder, capture_output=True, **options)
        self.assertEqual(done.returncode, 0, done.stderr.decode(errors="replace"))
        return done

    def ffmpeg(self, *words):
        return self.tool("ffmpeg", "-v", "error", "-y", "-nostdin", *words).stdout

    def mark_as_turned(self, source, degrees, output):
        if version_of("FFmpeg") < (6, 0):
            self.ffmpeg("-i", source, "-c", "copy", "-metadata:s:v", f"rotate={degrees}", output)
        else:
            self.ffmpeg("-display_rotation", degrees, "-i", source, "-c", "copy", output)

    def convert(self, *words, piped=None):
        """Returns the warnings."""
        return self.tool(CVOCL, *words, "--no-opencl", input=piped).stderr.decode()

    def refusal(self, *words):
        return self.cvocl(*words, "--no-opencl", status=2).stderr

    def bytes_of(self, *names):
        return b"".join((self.folder / name).read_bytes() for name in names)

    def probe(self, name, *options):
        return json.loads(self.tool("ffprobe", "-v", "error", "-of", "json", *options, name).stdout)

    def streams(self, name):
        return {stream["codec_type"]: stream for stream in self.probe(name, "-show_streams")["streams"]}

    def times(self, name):
        frames = self.probe(name, "-select_streams", "v", "-show_entries", "frame=best_effort_timestamp_time")
        return np.array([float(frame.get("best_effort_timestamp_time", "nan")) for frame in frames["frames"]])

    def frames(self, name, size, layout="rgb24"):
        raw = self.ffmpeg("-i", name, "-an", "-vsync", "passthrough", "-pix_fmt", layout,
                          "-f", "rawvideo", "-")
        return np.frombuffer(raw, np.uint8).reshape(-1, size[1], size[0], {"rgb24": 3, "rgba": 4}[layout])

    def numbers(self, name):
        bars = self.frames(name, (64, 16))[:, 8, 4::8, 1] > 128
        return list(bars @ 2 ** np.arange(8))

    def sound(self, name, channels=1):
        raw = self.ffmpeg("-i", name, "-vn", "-ar", RATE, "-f", "f32le", "-")
        return np.frombuffer(raw, np.float32).reshape(-1, channels)

    def sweep_time(self, samples, at):
        """Which moment of the sweep, within its first ten seconds, the samples have `at` seconds in."""
        time = np.arange(10 * RATE) / RATE
        whole = np.fft.rfft(np.sin(2 * np.pi * time * (300 + 150 * time)))
        part = np.fft.rfft(samples[round(at * RATE):][:RATE // 5, 0], len(time))
        return np.argmax(np.fft.irfft(whole * part.conj())) / RATE
