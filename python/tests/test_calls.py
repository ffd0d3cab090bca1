import multiprocessing
import os
import pickle
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import squall

DEVICES = ["reference", "cpu", "webgpu", "auto"]
K = squall.compile("""use squall::prelude::*;
#[kernel] fn add(#[input(1)] times: i32, x: &[f32], y: &mut [f32]) {
    for i in parallel(0..y.len()) { y[i] += times as f32 * x[i]; }
}
#[kernel] fn doubled(x: &[f32], #[input(zeros(x.len()))] y: &mut [f32]) {
    for i in parallel(0..y.len()) { y[i] = 2.0 * x[i]; }
}
#[kernel] fn summary(x: &[[i8; 2]], big: u64, shift: [f64; 2]) -> (i32, u64, f64, bool) {
    let mut sum = 0;
    for i in parallel(0..x.len()) { sum += x[i][1] as i32; }
    println!("{} rows", x.len());
    (sum, big + 1, shift[1], sum > 0)
}
#[derive(Clone, Copy)] struct Atom { element: u8, charge: f64, flags: [bool; 2] }
#[kernel] fn ionise(atoms: &mut [Atom], corners: &[Vec2]) {
    for i in parallel(0..atoms.len()) { atoms[i].charge = atoms[i].element as f64 + corners[i].y as f64; }
}
#[kernel] fn pick(flags: &[bool], choices: &[u32]) -> u32 { choices[flags[0] as usize] }
#[kernel] fn first(x: &[u64], atom: Atom) -> u64 { x[0] - atom.element as u64 }
#[kernel] fn spin(state: &mut [u32]) {
    while state[1] == 0 { for i in parallel(0..1) { state[i] |= 1; } }
}""")


def floats(*numbers):
    return np.array(numbers, np.float32)


class Foreign:
    """An array of another library, known only through DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("device", DEVICES)
def test_the_molecules_match_rdkit(gallery, molecules, rdkit, device):
    energies = np.zeros(365)
    assert gallery("bond_stretch").molecule_energies(**molecules, energies=energies, device=device) is None
    np.testing.assert_allclose(energies, rdkit, rtol=1e-10)


@pytest.mark.parametrize("wrap", [np.asarray, Foreign])
def test_the_cpu_works_in_the_callers_memory(wrap):
    x, y = np.arange(1001, dtype=np.float32), np.ones(1001, np.float32)
    total = K.add.run(3, wrap(x), y=wrap(y), device="cpu").profile.total
    np.testing.assert_array_equal(y, 1 + 3 * x)
    assert (total.bytes_uploaded, total.bytes_downloaded, total.peak_memory) == (0, 0, 0)


@pytest.mark.parametrize("device", DEVICES)
def test_views_are_read_and_written_in_their_own_order(device):
    x, whole = np.arange(12, dtype=np.float32).reshape(3, 4), np.zeros((4, 6), np.float32)
    K.add(x=x.T, y=whole[::-1, ::2], device=device)
    np.testing.assert_array_equal(whole[::-1, ::2], x.T)
    K.add(x=whole[:, ::2], y=whole[:, 1::2], device=device)
    np.testing.assert_array_equal(whole[::-1, 1::2], x.T)
    unaligned = np.zeros(13, np.uint8)[1:].view(np.float32)
    K.doubled([1, 2, 3], unaligned, device=device)
    assert unaligned.tolist() == [2, 4, 6]
    K.doubled(whole[:0, 0], whole[:0, 1], device=device)


def test_a_kernel_compiles_once_for_any_length():
    for length in (100, 5000, 1):
        result = K.doubled.run(np.ones(length, np.float32), device="cpu")
        assert result.outputs["y"].tolist() == [2] * length
    assert result.profile.total.compile_ms == 0


def test_returned_values_and_prints_come_back_as_pythons(capsys):
    returned = K.summary(np.array([[1, 2], [3, 4]], np.int8), 2**64 - 2, (0.5, 0.1))
    assert [(own, type(own)) for own in returned] == [(6, int), (2**64 - 1, int), (0.1, float), (True, bool)]
    assert capsys.readouterr().out == "2 rows\n"


def test_structs_are_records():
    atoms = np.zeros(4, np.dtype([("element", "u1"), ("charge", "f8"), ("flags", "?", 2)], align=True))
    atoms["element"] = [1, 6, 7, 8]
    K.ionise(atoms[::2], np.array([(0, 0.5), (0, 0.25)], [("x", "f4"), ("y", "f4")]))
    assert atoms["charge"].tolist() == [1.5, 0, 7.25, 0]
    assert K.ionise.parameters["atoms"].dtype.itemsize == atoms.itemsize
    with pytest.raises(squall.InputError, match="`atoms.*laid out"):
        K.ionise(np.zeros(1, [("element", "u1"), ("charge", "f8"), ("flags", "?", 2)]), floats([0, 0]))


def test_lists_and_tuples_are_converted_exactly():
    assert K.first([2**64 - 3, 1], (2, 0.5, [True, False])) == 2**64 - 5
    for x, element, named in [
        ([2**60 + 1, 1.0], 0, "`x"),
        ([2**63, -1], 0, "`x"),
        ([1], 0.5, "`atom"),
        ([1], 256, "`atom"),
    ]:
        with pytest.raises(squall.InputError, match=named):
            K.first(x, (element, 0, [True, True]))


def doubled_elsewhere():
    return K.doubled.run(floats(1), device="cpu")


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_process_is_told_to_spawn():
    assert pickle.loads(pickle.dumps(doubled_elsewhere())).profile.total.launches == 1
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(squall.DeviceError, match="spawn"):
        pool.apply(doubled_elsewhere)


SHARED = floats(1, 2, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": np.ones(1)}, "`x: &.f32.` takes float32, and is given float64"),
        ({"x": np.ones(1, ">f4")}, "`x: &.f32.` takes float32, and is given >f4"),
        ({"x": 1.0}, "`x: &.f32.` takes an array"),
        ({"x": ["one"]}, "`x` holds <U3"),
        ({"x": [[1], [2, 3]]}, "`x` is not an array"),
        ({"x": np.ma.array(floats(1))}, "`x` is a masked array"),
        ({"y": [0.0]}, "`y: &mut .f32.` is updated in place"),
        ({"y": np.frombuffer(bytes(4), np.float32)}, "`y` .* read-only"),
        ({"y": np.lib.stride_tricks.sliding_window_view(floats(1, 2, 3), 2, writeable=True)}, "`y` .* overlaps itself"),
        ({"x": SHARED[1:], "y": SHARED[:2]}, "`x` and `y` overlap"),
        ({"times": 2.5}, "`times: i32`: 2.5"),
        ({"times": 2**31}, "`times: i32`: 2147483648"),
        ({"times": None}, "`times` holds object"),
        ({"time": 1}, "no parameter `time`"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    with pytest.raises(squall.InputError, match=message):
        K.add(**{"x": floats(1), "y": floats(0)} | arguments)


def test_other_misuses_say_what_to_do():
    for call, message in [
        (lambda: K.add(1, y=floats()), "no value for `x"),
        (lambda: K.add(1, floats(), floats(), 4), "given 4 arguments"),
        (lambda: K.add(1, times=1), "`times` is given both"),
        (lambda: K.doubled(floats(1)), "pass an array for `y`"),
        (lambda: K.summary(np.zeros((2, 3), np.int8), 0, (0, 0)), "`x.*must end in .2."),
        (lambda: K.pick(np.array([200], np.uint8).view(bool), [1, 2]), "`flags.* no `bool`"),
        (lambda: K.add(1, floats(), floats(), device="gpu"), "no device `gpu`.*cuda"),
        (lambda: K.add.emit("spirv"), "no target"),
    ]:
        with pytest.raises(squall.Error, match=message):
            call()
    with pytest.raises(AttributeError, match="it has add, "):
        K.sub()


def test_errors_have_their_place():
    with pytest.raises(squall.CompileError) as raised:
        squall.compile("#[kernel]\nfn f() -> u32 { count }", name="mine.rs")
    [diagnostic] = pickle.loads(pickle.dumps(raised.value)).diagnostics
    assert (diagnostic.file, diagnostic.line, diagnostic.column) == ("mine.rs", 2, 17)
    with pytest.raises(squall.Fault, match="kernel.rs:3:"):
        K.add(x=floats(1), y=floats(0, 0), device="cpu")
    K.add(x=floats(1), y=(y := floats(1)), device="cpu")
    assert y[0] == 2


def test_constants_files_and_generated_code(tmp_path, gallery):
    (path := tmp_path / "n.rs").write_bytes(b"\xef\xbb\xbfconst N: u32 = 1;\r\n#[kernel] fn n() -> u32 { N }")
    assert pickle.loads(pickle.dumps(squall.load(path, constants={"N": 7}).n))() == 7
    path.write_text("#[kernel] fn n() {}", encoding="utf-16")
    with pytest.raises(squall.InputError, match="not UTF-8"):
        squall.load(path)
    assert "@compute" in K.add.emit("wgsl") and ".entry" in K.add.emit("ptx")
    assert gallery("bond_stretch").molecule_energies.run().outputs["energies"].shape == (365,)
    assert {"cpu", "webgpu"} <= {device.name for device in squall.devices()}


def test_threads_share_a_kernel():
    def doubled(number):
        return K.doubled.run(np.full(50_000, number, np.float32)).outputs["y"].mean()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(doubled, range(16))) == list(range(0, 32, 2))


def test_python_runs_on_beside_a_kernel_and_ctrl_c_ends_it():
    state = np.zeros(2, np.uint32)

    def interrupt():
        while not state[0]:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell leaves SIGINT ignored in its background jobs.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        K.spin(state, device="cpu")
    assert K.spin(np.ones(2, np.uint32), device="cpu") is None


def test_modules_come_with_their_file_and_an_archive_gives_arguments(tmp_path):
    (tmp_path / "sum.rs").write_text("mod data; #[kernel] fn total(data: data::Data) -> f64 { data.x[1] + data.y[0] }")
    (tmp_path / "data.rs").write_text("pub struct Data<'d> { pub x: &'d [f64], pub y: &'d [f64] }")
    np.savez(tmp_path / "all.npz", x=[1.0, 2.0], y=[5.0], other=[0])
    total = squall.load(tmp_path / "sum.rs").total
    (tmp_path / "data.rs").unlink()
    assert pickle.loads(pickle.dumps(total))(**total.arguments(tmp_path / "all.npz"), device="cpu") == 7


@pytest.mark.parametrize("device", ["cpu", "webgpu"])
def test_a_failed_call_names_the_arrays_that_it_has_changed(device):
    kernels = squall.compile("""#[kernel] fn f(first: &mut [u32], second: &mut [u32]) {
        for i in parallel(0..first.len()) { first[i] = 1; }
        assert!(first[0] == 0);
        for i in parallel(0..second.len()) { second[i] = 1; }
    }""")
    arrays = {"first": np.zeros(4, np.uint32), "second": np.zeros(4, np.uint32)}
    with pytest.raises(squall.Fault) as caught:
        kernels.f(**arrays, device=device)
    note = str(caught.value).partition("has begun to write")[2]
    assert [name for name in arrays if name in note] == [name for name, array in arrays.items() if array.any()]


class OldTensor:
    """Of a library from before DLPack had a flag for read-only memory."""

    def __init__(self, array):
        self.array = array

    def __dlpack__(self, stream=None):
        return self.array.__dlpack__()

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


def test_a_tensor_of_an_older_library_is_written(gallery):
    y = floats(1, 1)
    gallery("saxpy").saxpy(2, floats(1, 2), OldTensor(y), device="cpu")
    assert y.tolist() == [3, 5]


def test_columns_for_rows_and_numbers_that_become_infinite_are_refused():
    kernels = squall.compile("#[kernel] fn rows(x: &[[f32; 3]]) {} #[kernel] fn pairs(x: &[(u8, f32)]) {}")
    columns = np.zeros((3, 100), np.float32)
    for given in (columns, columns.tolist(), np.asfortranarray(columns)):
        for call in (kernels.rows, kernels.rows.plan):
            with pytest.raises(squall.InputError, match="transpose"):
                call(given, device="cpu")
    for call, given in [(kernels.rows, [[1e300, 0, 0]]), (kernels.pairs, [(1, 1e300)])]:
        with pytest.raises(squall.InputError, match="not a value|cannot hold"):
            call(given, device="cpu")
