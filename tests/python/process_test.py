"""cvocl as a guest in a process. A hang ends at the time limit of `interpreter`."""

import os
import re
import subprocess
from pathlib import Path

import pytest

IMAGE = "image = np.random.default_rng(1).integers(0, 256, (600, 800, 3), np.uint8)"
# It would take far longer than that limit.
ENDLESS = """
    import signal, threading, time
    def endless():
        cvocl.apply(np.zeros((3000, 3000, 3), np.uint8), ",".join(["denoise"] * 200), "cpu")
    def wait_until_it_runs():
        start = time.process_time()
        while time.process_time() < start + 0.3:
            time.sleep(0.01)
"""
IN_CHILD = """
    import signal
    def in_child(work):
        pid = os.fork()
        if pid == 0:
            signal.alarm(100)
            work()
            sys.exit(0)
        assert os.waitpid(pid, 0)[1] == 0
    def refusal(kind, work):
        try:
            work()
        except kind as error:
            return str(error)
        raise AssertionError("it ran")
"""


def test_ctrl_c_ends_a_long_call_and_python_goes_on(interpreter):
    printed = interpreter(ENDLESS, """
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=lambda: (wait_until_it_runs(), os.kill(os.getpid(), signal.SIGINT))).start()
        try:
            endless()
        except KeyboardInterrupt:
            print(cvocl.invert([[5]]))
        sys.exit(7)
    """, status=7)
    assert printed == "[[250]]\n"


def test_python_exits_while_daemon_threads_make_calls(interpreter):
    interpreter("""
        import threading, time
        begun = threading.Barrier(4)
        def calls():
            image = np.zeros((64, 64), np.uint8)
            cvocl.apply(image, "blur:2", "cpu")
            begun.wait()
            while True:
                cvocl.apply(image, "blur:2", "cpu")
        for _ in range(3):
            threading.Thread(target=calls, daemon=True).start()
        begun.wait()
        time.sleep(0.05)
    """)


def test_a_child_filters_reads_and_writes_after_its_parent_has(interpreter):
    said = subprocess.run([os.environ["CVOCL"], "--version"], capture_output=True, text=True, check=True)
    if int(re.search(r"libvips 8\.(\d+)", said.stdout)[1]) >= 16:
        pytest.skip("from libvips 8.16 on, such a child may be refused, as docs/systems.md says")
    interpreter(IMAGE, IN_CHILD, """
        chain = cvocl.Chain("blur:3,resize:64x48", "cpu")
        def work():
            cvocl.write("a.webp", chain(image), quality=100)
            return cvocl.read("a.webp")
        expected = work()
        def check():
            assert (work() == expected).all()
        in_child(lambda: (check(), in_child(check)))
        in_child(lambda: cvocl.apply(image[:9, :9], "dilate:3", "tuned"))
        check()
    """)


def test_a_child_of_a_parent_with_opencl_has_the_cpu_and_a_clear_error(interpreter):
    interpreter(IMAGE, IN_CHILD, """
        small = image[:9, :9]
        chain, frames = cvocl.Chain("dilate:3", "tuned"), cvocl.Chain("absdiff:@prev", "tuned")
        expected = chain(small)
        frames(small)
        def child():
            global chain, frames
            for call in chain, frames, cvocl.to_device, lambda small: cvocl.compare(small, "gray"):
                assert "spawn" in refusal(cvocl.DeviceError, lambda: call(small))
            assert cvocl.devices() == [] and "forked" in cvocl.why_no_device()
            del chain, frames
            assert (cvocl.apply(small, "dilate:3") == expected).all() and cvocl.last_backend() == "cpu"
        in_child(child)
        assert (chain(small) == expected).all()
    """)


def test_a_driver_that_another_library_has_loaded_counts_too(interpreter):
    interpreter(IN_CHILD, """
        import cv2
        assert cv2.ocl.haveOpenCL()
        in_child(lambda: refusal(cvocl.DeviceError, lambda: cvocl.apply([[1]], "invert", "tuned")))
    """)


def test_a_fork_waits_for_other_threads_calls(interpreter):
    interpreter(IN_CHILD, """
        import threading
        image, chain = np.zeros((32, 32), np.uint8), cvocl.Chain("blur:1,absdiff:@prev", "cpu")
        def calls():
            while True:
                chain(image)
        for _ in range(2):
            threading.Thread(target=calls, daemon=True).start()
        for _ in range(10):
            in_child(lambda: (chain(image), os._exit(0)))
    """)


def test_a_child_that_began_in_the_middle_of_a_call_says_so(interpreter):
    interpreter(IN_CHILD, """
        import threading
        os.mkfifo("pipe")
        threading.Thread(target=cvocl.read, args=["pipe"], daemon=True).start()
        pipe = open("pipe", "wb")
        def child():
            assert "fork between calls" in refusal(cvocl.Error, lambda: cvocl.invert([[1]]))
        in_child(child)
    """)


def test_with_no_opencl_it_runs_on_the_cpu_and_says_why(interpreter, folder):
    interpreter(IN_CHILD, """
        assert cvocl.invert([[5]]).item() == 250 and cvocl.last_backend() == "cpu"
        assert cvocl.devices() == [] and "install" in cvocl.why_no_device()
        reason = refusal(cvocl.DeviceError, lambda: cvocl.invert([[5]], backend="tuned"))
        assert reason == cvocl.why_no_device()
    """, OCL_ICD_VENDORS=str(folder))


def test_an_old_device_is_never_picked_and_is_refused_with_the_remedy(interpreter):
    fake = Path(os.environ["CVOCL"]).parent / "tests/libfake_limits.so"
    old = {"LD_PRELOAD": str(fake), "OCL_ICD_VENDORS": "libpocl.so.2", "FAKE_GPU": "1", "FAKE_LACK": "1.2"}
    interpreter(IN_CHILD, """
        assert cvocl.invert([[5]]).item() == 250 and cvocl.last_backend() == "cpu"
        assert cvocl.devices() == [] and "OpenCL 1.1" in cvocl.why_no_device()
    """, **old)
    interpreter(IN_CHILD, """
        assert [device["index"] for device in cvocl.devices()] == [1]
        assert cvocl.invert([[5]], backend="tuned").item() == 250
        assert "newer driver" in refusal(cvocl.DeviceError, lambda: cvocl.invert([[5]], device="0"))
    """, POCL_DEVICES="pthread pthread", CVOCL_DEVICE="", **old)


def test_the_hosts_handlers_and_environment_stay(interpreter):
    interpreter(IMAGE, """
        import ctypes, itertools, tifffile
        libc = ctypes.CDLL(None)
        def state():
            handlers = []
            for number in range(1, 32):
                action = (ctypes.c_void_p * 32)()
                libc.sigaction(number, None, action)
                handlers.append(action[0])
            table = ctypes.POINTER(ctypes.c_char_p).in_dll(libc, "environ")
            return handlers, set(itertools.takewhile(bool, table))
        noise = np.random.default_rng(1).integers(0, 256, (4500, 4000), np.uint8)
        tifffile.imwrite("strip.tif", noise, compression="zlib", rowsperstrip=4500)
        before = state()
        for name in "a.jpg", "a.png", "a.webp", "a.bmp":
            cvocl.write(name, cvocl.apply(image, "resize:32x32"))
            cvocl.read(name)
        assert (cvocl.read("strip.tif") == noise).all()
        after = state()
        assert after[0] == before[0] and after[1] == before[1], after[1] ^ before[1]
    """)


def test_nothing_is_printed_and_the_hosts_opencv_keeps_its_settings(interpreter):
    printed = interpreter(IMAGE, IN_CHILD, """
        import cv2
        cv2.setNumThreads(1)
        before = cv2.getNumThreads(), cv2.ocl.useOpenCL(), cv2.getLogLevel()
        for _ in range(3):
            cvocl.apply(image[:9, :9], "dilate:3", "tuned")
        cvocl.compare(image[:9, :9], "invert", runs=1)
        for call in cvocl.apply, cvocl.compare:
            assert "unknown_name" in refusal(cvocl.UsageError, lambda: call(image, "expr:unknown_name"))
        assert (cv2.getNumThreads(), cv2.ocl.useOpenCL(), cv2.getLogLevel()) == before
    """)
    assert printed == ""
