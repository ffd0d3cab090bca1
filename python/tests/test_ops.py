"""That each function reaches its operator with its arguments in place. The operators have their own tests."""

import numpy as np
import pytest
from scipy import signal, sparse, special

import squall
from squall import ops

RANDOM = np.random.default_rng(0)
A, B, V = RANDOM.random((4, 3)), RANDOM.random((4, 3)), RANDOM.random(3)
X, W = RANDOM.random((1, 1, 4, 4)), RANDOM.random((1, 1, 2, 2))
TILES, HALVING, ONES = X.reshape(2, 2, 2, 2), ops.Sliding(stride=2), np.ones((1, 1, 2, 2))
IMAGE = RANDOM.integers(0, 256, (4, 5, 3), np.uint8)
S = np.triu(A)


def csr(dense):
    own = sparse.csr_array(dense)
    return ops.Csr(own.shape, own.indptr, own.indices, own.data)


CASES = {
    "binary": (lambda: ops.binary("relu_gradient", A - 0.5, 2), 2.0 * (A > 0.5)),
    "compare": (lambda: ops.compare("less_or_equal", A, B), A <= B),
    "power": (lambda: ops.power(A, 3), A**3),
    "select": (lambda: ops.select(A > B, A, 0), A * (A > B)),
    "unary": (lambda: ops.unary("erf", A.T), special.erf(A.T)),
    "cast": (lambda: ops.cast(ops.cast(9 * A, float), np.int8), (9 * A).astype(np.int8)),
    "axpby": (lambda: ops.axpby(2, A, 3, B), 2 * A + 3 * B),
    "bias": (lambda: ops.bias("sub", A, V, 1), A - V),
    "expand": (lambda: ops.expand(V, (2, 3)), np.stack([V, V])),
    "reduce": (lambda: ops.reduce("max", A, keep=True), A.max(keepdims=True)),
    "variance": (lambda: ops.variance(A, 0, correction=1), A.var(0, ddof=1)),
    "argmin": (lambda: ops.argmin(A, [1]), A.argmin(1)),
    "argmax": (lambda: ops.argmax(A), A.argmax()),
    "log_sum_exp": (lambda: ops.log_sum_exp(A, -1), special.logsumexp(A, -1)),
    "softmax": (lambda: ops.softmax(A, 0), special.softmax(A, 0)),
    "cumulative_sum": (lambda: ops.cumulative_sum(A, np.int64(1)), A.cumsum(1)),
    "histogram": (lambda: ops.histogram(A, 3, 0, 1), np.histogram(A, 3, (0, 1))[0].astype(np.uint32)),
    "matmul": (lambda: ops.matmul(A, B, transpose_b=True), A @ B.T),
    "gram": (lambda: ops.gram(A), A.T @ A),
    "transpose": (lambda: ops.transpose(A), A.T),
    "permute": (lambda: ops.permute(IMAGE, [1, 2, 0]), IMAGE.transpose(1, 2, 0)),
    "reshape": (lambda: ops.reshape(A, (2, 6)), A.reshape(2, 6)),
    "concatenate": (lambda: ops.concatenate([A, B], 1), np.hstack([A, B])),
    "least_squares": (lambda: ops.least_squares(A, B), np.linalg.lstsq(A, B)[0]),
    "sort": (lambda: ops.sort(A, 0, descending=True), np.sort(A, 0)[::-1]),
    "argsort": (lambda: ops.argsort(A), A.argsort()),
    "sort_by_key": (lambda: ops.sort_by_key(A[:, 0], B, 0)[1], B[A[:, 0].argsort()]),
    "top_k": (lambda: ops.top_k(A, 2, largest=False)[0], np.sort(A)[:, :2]),
    "fft": (lambda: ops.fft(A + 1j * B, 0, inverse=True), np.fft.ifft(A + 1j * B, axis=0)),
    "to_sparse": (lambda: ops.to_dense(ops.to_sparse(S, 6)), S),
    "sparse_transpose": (lambda: ops.to_dense(ops.sparse_transpose(csr(S))), S.T),
    "sparse_add": (lambda: ops.to_dense(ops.sparse_add(csr(S), csr(B))), S + B),
    "sparse_times_dense": (lambda: ops.sparse_times_dense(csr(S), V), S @ V),
    "dense_times_sparse": (lambda: ops.dense_times_sparse(B.T, csr(S)), B.T @ S),
    "sparse_times_sparse": (lambda: ops.to_dense(ops.sparse_times_sparse(csr(S), csr(B.T), 16)), S @ B.T),
    "convolve": (lambda: ops.convolve(X, W, [0.5]), signal.correlate(X, W, "valid") + 0.5),
    "convolve_data_gradient": (lambda: ops.convolve_data_gradient(X, W, ONES, HALVING), np.tile(W, (2, 2))),
    "convolve_filter_gradient": (lambda: ops.convolve_filter_gradient(X, W, ONES, HALVING)[0, 0], TILES.sum((0, 2))),
    "max_pool": (lambda: ops.max_pool(X, 2, HALVING)[0, 0], TILES.max((1, 3))),
    "average_pool": (lambda: ops.average_pool(X, [2, 2], HALVING)[0, 0], TILES.mean((1, 3))),
    "max_pool_gradient": (lambda: ops.max_pool_gradient(X, [[[[1.0]]]], 4), 1.0 * (X == X.max())),
    "average_pool_gradient": (lambda: ops.average_pool_gradient(X, ONES, 2, HALVING), 0 * X + 0.25),
    "batch_norm": (
        lambda: ops.batch_norm(A, V, 2 * V, *ops.batch_statistics(A), epsilon=0.5),
        (A - A.mean(0)) / np.sqrt(A.var(0) + 0.5) * V + 2 * V,
    ),
    "batch_norm_gradient": (lambda: ops.batch_norm_gradient(A, V, V, V, V, B, is_training=False)[2], B.sum(0)),
    "resize": (lambda: ops.resize(IMAGE, (4, 5), "bicubic").round(), IMAGE.astype(np.float32)),
    "crop": (lambda: ops.crop(IMAGE, (1, 2), (2, 3)), IMAGE[1:3, 2:5]),
    "normalise": (lambda: ops.normalise(IMAGE, [1, 1, 1], [2, 2, 2]), (IMAGE.astype(np.float32) - 1) / 2),
    "hwc_to_chw": (lambda: ops.hwc_to_chw(IMAGE), IMAGE.transpose(2, 0, 1)),
}


@pytest.mark.parametrize("name", CASES)
def test_it_gives_what_numpy_does(name):
    compute, expected = CASES[name]
    np.testing.assert_allclose(compute(), expected, rtol=1e-10, strict=True)


def test_a_kept_plan_follows_each_new_shape():
    """Lengths of 0 and 1, and equal ones, are what a plan may have assumed of its first call."""
    for rows, inner, columns in RANDOM.choice([0, 1, 2, 3, 17, 70], (150, 3)):
        a, b, row = RANDOM.random((rows, inner)), RANDOM.random((inner, columns)), RANDOM.random((1, inner))
        for found, expected in [
            (ops.matmul(a, b, device="cpu"), a @ b),
            (ops.binary("sub", a, row, device="cpu"), a - row),
            (ops.reduce("sum", a, 0, device="cpu"), a.sum(0)),
            (ops.reshape(a, (inner, rows), device="cpu"), a.reshape(inner, rows)),
            (ops.concatenate([a, b.T], device="cpu"), np.vstack([a, b.T])),
            (ops.sort(b, 0, device="cpu"), np.sort(b, 0)),
        ]:
            np.testing.assert_allclose(found, expected, rtol=1e-10, strict=True)


def test_a_later_call_leaves_an_earlier_result_alone():
    first = ops.binary("add", A, A)
    ops.binary("add", B, B)
    np.testing.assert_array_equal(first, A + A)


def test_some_work_in_place():
    y, residual, target = B.copy(), np.zeros(3), np.zeros(3)
    ops.axpy(2, A.T, y.T)
    np.testing.assert_allclose(y, B + 2 * A)
    ops.threshold_decode(ops.threshold_encode([0.5, -1.25, 2.5], 1, residual, 3), 1, target)
    ops.bitmap_decode(ops.bitmap_encode([0.5, 0, 0], 1, residual), 1, target)
    assert (target.tolist(), residual.tolist()) == ([1, -1, 2], [0, -0.25, 0.5])


def test_a_wrong_argument_is_named():
    for call, message in [
        (lambda: ops.binary("add", A, A.astype(np.float32)), "`b` is f32"),
        (lambda: ops.binary("add", IMAGE, 0.5), "`b` is 0.5"),
        (lambda: ops.binary("add", IMAGE, 256), "`b` is 256"),
        (lambda: ops.binary("plus", A, A), "`plus` is none of"),
        (lambda: ops.reshape(A, (-1,)), "`shape`"),
        (lambda: ops.axpy(1, V, [0.0, 0.0, 0.0]), "`y` is updated in place"),
        (lambda: ops.axpy(1, V, V), "overlap"),
    ]:
        with pytest.raises(squall.InputError, match=message):
            call()
