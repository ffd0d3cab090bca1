"""Exchanges files with the libraries that people make them with: `python files.py SQUALL`."""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
import scipy.io
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[Any]


def through(squall: str, folder: Path, source: str, target: str = "out.npy", element: str = "f64") -> Path:
    """Has a kernel that changes nothing read one file and write another."""
    (folder / "same.rs").write_text(f"#[kernel] fn same(x: &mut [{element}]) {{}}")
    command = [squall, "run", "same.rs", "--device=cpu", f"--arg=x={source}", f"--out=x={target}"]
    subprocess.run(command, cwd=folder, check=True, stderr=subprocess.DEVNULL)
    return folder / target


def main(squall: str, folder: Path) -> None:
    def read(source: str) -> Array:
        return np.asarray(np.load(through(squall, folder, source)))

    random = np.random.default_rng(0)
    matrix, pixels = random.standard_normal((5, 5)), random.integers(0, 256, (6, 7, 3), np.uint8)
    sparse = scipy.sparse.csr_array(np.where(matrix + matrix.T > 0.5, matrix + matrix.T, 0))
    np.save(folder / "m.npy", np.asfortranarray(matrix.astype(">f8")))
    np.savez_compressed(folder / "m.npz", other=pixels, x=matrix)
    safetensors.numpy.save_file({"m": matrix, "other": pixels}, folder / "m.safetensors")
    np.savetxt(folder / "m.txt", matrix, header="a b c d e")
    scipy.io.mmwrite(folder / "m.mtx", matrix)
    scipy.io.mmwrite(folder / "sparse.mtx", sparse, symmetry="symmetric")
    for source in ["m.npy", "m.npz", "m.safetensors#m", "m.txt", "m.mtx"]:
        assert_array_equal(read(source), matrix, source)
    for part, expected in [("offsets", sparse.indptr), ("columns", sparse.indices), ("values", sparse.data)]:
        assert_array_equal(read(f"sparse.mtx#{part}"), expected)

    Image.fromarray(pixels).save(folder / "p.png")
    assert_array_equal(read("p.png"), pixels)
    assert_array_equal(read("p.png#grey"), np.asarray(Image.fromarray(pixels).convert("L")))
    Image.fromarray(deep := random.integers(0, 65536, (6, 7), np.uint16)).save(folder / "deep.png")
    assert_array_equal(read("deep.png#grey"), deep)
    for name, image in [("p.png", pixels), ("deep.png", deep)]:
        assert_array_equal(np.asarray(Image.open(through(squall, folder, name, "o.png", "f32"))), image)
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.fromarray(pixels[..., 0]).save(folder / "p.jpg", exif=turned)
    assert_allclose(read("p.jpg"), np.rot90(np.asarray(Image.open(folder / "p.jpg")), -1), atol=2)
    # A phone's motion photograph has a film after the picture.
    (folder / "motion.jpg").write_bytes((folder / "p.jpg").read_bytes() + random.bytes(2 << 20) + b"\xff\xda")
    assert_array_equal(read("motion.jpg"), read("p.jpg"))

    scipy.io.mmwrite(folder / "large.mtx", large := np.array([[2**64 - 1, 2**53 + 1]], np.uint64))
    assert_array_equal(scipy.io.mmread(through(squall, folder, "large.mtx", "o.mtx", "u64")), large, strict=True)

    assert_array_equal(np.load(through(squall, folder, "m.npy", "o.npz"))["x"], matrix)
    assert_array_equal(safetensors.numpy.load_file(through(squall, folder, "m.npy", "o.safetensors"))["x"], matrix)
    assert_array_equal(np.loadtxt(through(squall, folder, "m.npy", "o.csv"), delimiter=","), matrix)
    assert_array_equal(scipy.io.mmread(through(squall, folder, "m.npy", "o.mtx")), matrix)
    assert_array_equal(np.asarray(Image.open(through(squall, folder, "p.png", "o.png", "u8"))), pixels)
    print("Every format agrees with NumPy, SciPy, safetensors and Pillow")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).resolve()), Path(scratch))
