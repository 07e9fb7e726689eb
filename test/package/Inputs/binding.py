"""Tests the installed wheel on NumPy, and on PyTorch and CuPy if there is a card."""

import importlib.util
import tempfile
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import tilejit

SCALE = Path(__file__).parents[2] / "cli/Inputs/scale.mlir"


def draw(*shape, dtype="f4"):
    """Small integers, whose products sum exactly."""
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(dtype)


class OnAnyArrays:
    """A subclass says how arrays get to its framework and back."""

    def test_gemm_takes_any_strides(self):
        a, w, c = draw(37, 80, dtype="f2"), draw(48, 64, dtype="f2"), draw(37, 48)
        result = self.put(c)
        tilejit.gemm(self.put(a)[:, 8:72], self.put(w).T, result, alpha=2, beta=-1)
        np.testing.assert_equal(self.get(result), 2 * a[:, 8:72] @ w.T - c)

    def test_split_gemm_compiles_once_for_all_threads(self):
        def multiply(rows):
            a, b = draw(rows, 512), draw(512, 32)
            result = self.put(draw(rows, 32))
            tilejit.gemm(self.put(a), self.put(b), result, plan="splits=4")
            np.testing.assert_equal(self.get(result), a @ b)

        multiply(32)
        before = tilejit.count_compiles()
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(multiply, [32] * 32))
        self.assertEqual(tilejit.count_compiles(), before)

    def test_gated_linear(self):
        x, w, bias = draw(5, 64), draw(48, 64), draw(48)
        y = self.put(draw(5, 24))
        options = {"bias": self.put(bias), "activation": "relu", "gated": True}
        tilejit.linear(self.put(x), self.put(w), y, **options)
        gate, up = np.hsplit(x @ w.T + bias, 2)
        np.testing.assert_equal(self.get(y), gate.clip(0) * up)

    def test_grouped_gemm(self):
        x, w, y = draw(30, 32), draw(3, 16, 32), self.put(draw(30, 16))
        tilejit.grouped_gemm(*map(self.put, (x, w, np.int32([7, 7, 30]))), y)
        expected = np.vstack([x[:7] @ w[0].T, x[7:] @ w[2].T])
        np.testing.assert_equal(self.get(y), expected)

    def test_own_kernel(self):
        x, y = draw(100), self.put(draw(100))
        tilejit.Kernel(SCALE, T="f32")(self.put(x), 0.5, y)
        np.testing.assert_equal(self.get(y), x / 2)

    def test_attention(self):
        new_keys, new_values = draw(2, 20, 1, 64, dtype="f2") / 4
        queries = draw(1, 4, 64, dtype="f2")
        keys, values = (self.put(np.zeros((3, 16, 1, 64), "f2")) for _ in range(2))
        slots = np.int32([*range(32, 48), *range(4)])
        tilejit.append(*map(self.put, (new_keys, new_values, slots)), keys, values)
        table, lengths = self.put(np.int32([[2, 0]])), self.put(np.int32([20]))
        output = self.put(draw(1, 4, 64))
        tilejit.decode(self.put(queries), keys, values, table, lengths, output)
        weights = np.exp(queries[0].astype("f8") @ new_keys[:, 0].T / 8)
        expected = weights @ new_values[:, 0] / weights.sum(1, keepdims=True)
        np.testing.assert_allclose(self.get(output)[0], expected, atol=1e-3)

    def test_prefill(self):
        queries, keys, values = draw(3, 20, 1, 64, dtype="f2") / 4
        arrays = [*map(self.put, (queries, np.int32([0, 20]), keys, values))]
        output = self.put(draw(20, 1, 64))
        scores = np.exp(queries[:, 0].astype("f8") @ keys[:, 0].T / 8)
        for causal, weights in ((True, np.tril(scores)), (False, scores)):
            tilejit.prefill(*arrays, output, causal=causal)
            expected = weights @ values[:, 0] / weights.sum(1, keepdims=True)
            np.testing.assert_allclose(self.get(output)[:, 0], expected, atol=1e-3)


class NumPy(OnAnyArrays, unittest.TestCase):
    put = get = staticmethod(np.array)

    def test_gguf_as_its_own_package_reads_it(self):
        import gguf

        weights = np.random.default_rng(1).normal(size=(24, 160)).astype("f4")
        for name in ("q4_0", "q8_0"):
            kind = gguf.GGMLQuantizationType[name.upper()]
            blocks = gguf.quants.quantize(weights, kind)
            y = draw(160, 24)
            tilejit.linear(np.eye(160, dtype="f4"), tilejit.pack(name, blocks), y)
            np.testing.assert_equal(y.T, gguf.quants.dequantize(blocks, kind))

    def test_fp8_as_ml_dtypes_reads_it(self):
        import ml_dtypes

        codes = np.arange(200 * 160).reshape(200, 160) % 254
        # 127 and 255 are NaN.
        values = np.uint8(codes + (codes >= 127)).view(ml_dtypes.float8_e4m3fn)
        blocks = np.float32([[1e-4, 2e-5], [3e-3, 0.7]])
        each = blocks.repeat(128, 0).repeat(128, 1)[:200, :160]
        for scales, spread in ((blocks, each), (0.3, np.float32(0.3))):
            packed, y = tilejit.pack("fp8", values, scales), draw(160, 200)
            tilejit.linear(np.eye(160, dtype="f4"), packed, y)
            np.testing.assert_equal(y.T, values.astype("f4") * spread)

    def test_types_of_ml_dtypes(self):
        import ml_dtypes

        x, w, scale = draw(5, 64), draw(24, 64), np.float32([[0.5]])
        y = np.empty((5, 24), ml_dtypes.bfloat16)
        for kind in (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2):
            tilejit.scaled_gemm(x.astype(kind), w.astype(kind), scale, scale, y)
            np.testing.assert_equal(y.astype("f4"), x @ w.T / 4)

    def test_numbers_keep_their_kind_and_size(self):
        a, c = np.zeros((8, 8)), np.ones((8, 8))
        tilejit.gemm(a, a, c.copy(), beta=0.0)
        tilejit.gemm(a, a, c, beta=1e-50)
        np.testing.assert_equal(c, 1e-50)
        x, output = draw(4, 1, 64, dtype="f2"), draw(4, 1, 64)
        tilejit.prefill(x, np.int32([0, 4]), x, x, output, window=np.int64(1))
        np.testing.assert_allclose(output, x, atol=1e-3)

    def test_tuning(self):
        self.addCleanup(tilejit.configure)
        a, c = draw(9, 9), draw(9, 9)
        with tempfile.TemporaryDirectory() as folder:
            tilejit.configure(cache_dir=folder, tuning="complete")
            tilejit.gemm(a, a, c, device="reference")
            self.assertEqual(len(list(Path(folder, "tuning").iterdir())), 1)
        np.testing.assert_equal(c, a @ a)

    def test_refusals(self):
        a, frozen = draw(8, 8), draw(8, 8)
        frozen.flags.writeable = False
        for arguments, words in (
            ((a, a, frozen), "read-only"),
            ((a, draw(9, 8), draw(8, 8)), "B is 9x8"),
            ((draw(8, 8), a, a), "C must not overlap"),
            (
                (a, a, np.lib.stride_tricks.as_strided(draw(8, 8), strides=(4, 4))),
                "strides make its elements overlap",
            ),
            ((a.astype("u2"), a, a), "floats or signed integers"),
            ((a, a, 3), "must be an array"),
            ((a.astype("c8"), a, a), "argument 1"),
        ):
            with self.assertRaisesRegex(tilejit.Error, words):
                tilejit.gemm(*arguments)
        with self.assertRaisesRegex(tilejit.Error, "y must not overlap"):
            tilejit.linear(draw(8, 8), a, a)
        with self.assertRaisesRegex(tilejit.Error, "lengths go with pages"):
            tilejit.prefill(a, a, a, a, a, lengths=a)
        with self.assertRaisesRegex(tilejit.Error, "kernel.mlir:1"):
            tilejit.Kernel("tile.kernel @")(a)

    def test_no_compiling(self):
        self.addCleanup(tilejit.configure)
        with tempfile.TemporaryDirectory() as folder:
            tilejit.configure(cache_dir=folder, may_compile=False)
            with self.assertRaisesRegex(tilejit.Error, "compiling is turned off"):
                tilejit.Kernel(str(SCALE))(
                    draw(8, dtype="f2"), 1.0, draw(8, dtype="f2")
                )


@unittest.skipUnless(importlib.util.find_spec("torch"), "needs PyTorch")
class PyTorch(OnAnyArrays, unittest.TestCase):
    def setUp(self):
        self.torch = importlib.import_module("torch")

    def put(self, array):
        return self.torch.from_numpy(array).cuda()

    def get(self, tensor):
        return tensor.cpu().numpy()

    def test_follows_the_current_stream(self):
        a, c = (self.put(np.zeros((64, 64), "f4")) for _ in range(2))
        tilejit.gemm(a, a, c)
        self.torch.cuda.synchronize()
        with self.torch.cuda.stream(self.torch.cuda.Stream()):
            self.torch.cuda._sleep(10**8)
            a += 1
            tilejit.gemm(a, a, c)
            np.testing.assert_equal(self.get(c), 64)

    def test_first_use_under_capture(self):
        a, b = draw(24, 1024, dtype="f2"), draw(1024, 40, dtype="f2")
        left, right, result = self.put(a * 0), self.put(b), self.put(draw(24, 40))
        graph = self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            tilejit.gemm(left, right, result, plan="splits=3")
        left += self.put(a)
        graph.replay()
        np.testing.assert_equal(self.get(result), a.astype("f4") @ b)


@unittest.skipUnless(importlib.util.find_spec("cupy"), "needs CuPy")
class CuPy(OnAnyArrays, unittest.TestCase):
    def setUp(self):
        cupy = importlib.import_module("cupy")
        self.enterContext(cupy.cuda.Stream(non_blocking=True))
        self.put, self.get = cupy.asarray, cupy.asnumpy


unittest.main()
