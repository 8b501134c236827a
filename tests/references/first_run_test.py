"""With every kernel cache empty, a run compiles no more than it must and says nothing about it."""

import numpy as np
from support import ProgramTest

POCL = {"OCL_ICD_VENDORS": "libpocl.so.2", "CVOCL_DEVICE": ""}


class FirstRun(ProgramTest):
    def setUp(self):
        super().setUp()
        caches = ("XDG_CACHE_HOME", "POCL_CACHE_DIR", "OPENCV_OPENCL_CACHE_DIR", "CUDA_CACHE_PATH")
        self.set_variables(**dict.fromkeys(caches, str(self.folder / "caches")))

    def kernel(self, body):
        (self.folder / "k.cl").write_text(f"float4 color(float4 p) {{\n{body}\n}}\n")
        return "k.cl"

    def test_a_comparison_leaves_stderr_empty(self):
        self.set_variables(OPENCV_OPENCL_CACHE_WRITE=0)
        self.assertEqual(self.cvocl("sobel", "test:64x48", "--compare", "--runs", 1).stderr, "")

    def test_a_broken_kernel_gets_only_the_error(self):
        done = self.cvocl(self.kernel("return p * missing;"), "test:8x8", "--discard", status=2)
        self.assertRegex(done.stderr, r"(?s)\Acvocl: error: .*k\.cl:2:.*missing")
        self.assertNotIn("generated.", done.stderr)

    def test_an_unfinished_expression_is_faulted_at_its_end(self):
        self.assertIn("1:4: ", self.cvocl("--expr", "p +", "test:8x8", "--discard", status=2).stderr)

    def test_a_rare_builtin_compiles_quietly(self):
        chain = self.kernel("int4 exponent;\nreturn frexp(p, &exponent);")
        pixels = np.linspace(0.01, 9, 48, dtype=np.float32).reshape(4, 4, 3)
        self.assertEqual(self.cvocl(chain, self.write("in.tif", pixels), "-o", "out.tif", "-q").stderr, "")
        np.testing.assert_array_equal(self.read("out.tif"), np.frexp(pixels)[0])

    def test_opencv_looks_for_no_device_of_its_own(self):
        self.set_variables(OPENCV_OPENCL_DEVICE="nowhere:GPU:")
        done = self.cvocl("invert", "test:64x48", "--frames", 3, "-o", "out.mp4", "--backend", "tuned", "-v")
        self.assertNotIn("nowhere", done.stdout + done.stderr)

    def test_pocl_builds_each_pass_once(self):
        self.set_variables(**POCL, POCL_DEBUG="llvm")
        chain = f"{self.kernel('return sqrt(p);')},blur:1,canny,resize:32"
        log = self.cvocl(chain, "test:64x48", "--discard", "--backend", "tuned").stderr
        programs = list(self.folder.glob("caches/**/program.bc"))
        self.assertGreater(len(programs), 2)
        self.assertEqual(log.count("building program with options"), len(programs))
        self.assertEqual(len(list(self.folder.glob("caches/**/*.so"))), len(programs))
