"""Counts the machine code of what Squall launches beside that of the twins in CUDA C, both assembled for `sm_90`.

`counts.py LAUNCHES CUDA` takes the program `launches`, and a folder with `ptxas`, `nvdisasm` and NVRTC. It needs no GPU,
and a count is not a time.
"""

import ctypes
import json
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
GALLERY = HERE.parent.parent / "shaders/gallery"


@dataclass
class Instruction:
    opcode: str
    is_conditional: bool
    target: int | None
    """The position that it branches to."""


@dataclass
class Code:
    instructions: list[Instruction]
    registers: int
    spilled_bytes: int


@dataclass
class Row:
    name: str
    """Of the gallery's file, and of its entry and the twin unless those are given."""
    unit: str
    """The work that the counts are for."""
    marker: str
    """The instructions that stand for one unit each, or for one with each 32 bits that they move."""
    is_loop: bool
    entry: str = ""
    kernel: str = ""
    args: tuple[str, ...] = ()


ROWS = [
    Row("saxpy", "element", "STG", is_loop=False),
    Row("dot", "number loaded", "LDG", is_loop=True),
    Row("black_scholes", "element", "STG", is_loop=False),
    Row("blur", "pixel", "STG", is_loop=False),
    Row("mandelbrot", "step", "FSETP", is_loop=True),
    Row("matmul", "multiply-add", "FFMA", is_loop=True, args=("n=2048",)),
    Row("matmul_tiled", "multiply-add", "FFMA", is_loop=True),
    Row("nbody", "pair", r"MUFU\.RSQ", is_loop=True),
    Row("histogram", "sample", "LDG", is_loop=True),
    Row("heat", "element", "STG", is_loop=False, kernel="diffuse"),
    Row("bond_stretch", "bond", r"MUFU\.RSQ", is_loop=False, entry="molecule_energies", kernel="bond_energies"),
    Row("bond_stretch", "term", "DADD", is_loop=True, entry="molecule_energies", kernel="segment_sums"),
]


def twins_ptx(cuda: Path) -> str:
    nvrtc = ctypes.CDLL(str(next(cuda.glob("lib/libnvrtc.so.*"))))
    program, size = ctypes.c_void_p(), ctypes.c_size_t()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), (HERE / "twins.cuh").read_bytes(), b"twins.cuh", 0, None, None)
    failed = nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"--gpu-architecture=compute_90"))
    wanted = "nvrtcGetProgramLog" if failed else "nvrtcGetPTX"
    getattr(nvrtc, f"{wanted}Size")(program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    getattr(nvrtc, wanted)(program, text)
    return sys.exit(text.value.decode()) if failed else text.value.decode()


def assemble(cuda: Path, ptx: str, entry: str) -> Code:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.ptx").write_text(ptx)
        options = ["-arch=sm_90", "-v", f"--entry={entry}", "in.ptx", "-o", "out.cubin"]
        report = subprocess.run([cuda / "bin/ptxas", *options], cwd=folder, check=True, capture_output=True, text=True)
        listing = subprocess.check_output([cuda / "bin/nvdisasm", "-c", "out.cubin"], cwd=folder, text=True)
    found: list[re.Match[str]] = []
    labels = {}
    for line in listing.splitlines():
        if label := re.fullmatch(r"(\.L_\w+):", line):
            labels[label[1]] = len(found)
        elif match := re.search(r"/\*[0-9a-f]{4,}\*/\s+(@!?U?P\d\s+)?([A-Z][\w.]*)(.*);", line):
            found.append(match)

    def instruction(match: re.Match[str]) -> Instruction:
        label = re.search(r"\.L_\w+", match[3]) if match[2].startswith("BRA") else None
        has_predicate = bool(match[1] or (label and re.search(r"\bU?P\d", match[3])))
        return Instruction(match[2], has_predicate, labels[label[0]] if label else None)

    def figure(pattern: str) -> int:
        return sum(map(int, re.findall(pattern, report.stderr)))

    return Code(list(map(instruction, found)), figure(r"Used (\d+) registers"), figure(r"(\d+) bytes spill stores"))


def units(instruction: Instruction, marker: str) -> int:
    if not re.match(marker, instruction.opcode):
        return 0
    width = re.search(r"\.(64|128)\b", instruction.opcode)
    return int(width[1]) // 32 if width else 1


def best_path(code: list[Instruction], first: int, last: int | None, marker: str) -> tuple[int, int]:
    """The units and the length of the way forward to `last`, or to an exit, that does the most work, and of those the
    shortest. So it is the way with no fault and no slow case of a division."""
    ways = {first: (0, 0)}
    ends = [(0, 0)]
    for position in range(first, len(code) if last is None else last + 1):
        # Only the report of a fault compares and swaps.
        if position not in ways or ".CAS" in code[position].opcode:
            continue
        here = code[position]
        # A call stands for its whole routine.
        length = 100 if here.opcode.startswith("CALL") else 1
        way = (ways[position][0] + units(here, marker), ways[position][1] - length)
        if position == last or (last is None and here.opcode == "EXIT"):
            ends.append(way)
        goes_on = here.is_conditional or (here.target is None and here.opcode != "EXIT")
        for following in [*([position + 1] if goes_on else []), *([here.target] if here.target else [])]:
            if following > position:
                ways[following] = max(way, ways.get(following, way))
    work, shortness = max(ends)
    return work, -shortness


def per_unit(code: Code, marker: str, is_loop: bool) -> float:
    """In the innermost loop that does the most work, or else in the whole of a thread."""
    loops = [(it.target, last) for last, it in enumerate(code.instructions) if it.target and it.target <= last]
    paths = {loop: best_path(code.instructions, *loop, marker) for loop in loops if is_loop}
    working = [loop for loop, (work, _) in paths.items() if work]
    innermost = [(a, b) for a, b in working if not any(a <= c and d <= b and (c, d) != (a, b) for c, d in working)]
    work, length = max([paths[loop] for loop in innermost], default=best_path(code.instructions, 0, None, marker))
    return length / work


def launched(program: str, path: Path, entry: str, *args: str) -> Any:
    return json.loads(subprocess.check_output([program, path, entry, *args]))


def compare_gallery(program: str, cuda: Path) -> None:
    twins = twins_ptx(cuda)
    print("| Kernel | For each | Squall | CUDA C | Ratio | Registers | Spilled bytes | Blocks | Waits |")
    print("|---|---" + "|--:" * 7 + "|")
    for row in ROWS:
        record = launched(program, GALLERY / f"{row.name}.rs", row.entry or row.name, *row.args)
        kernel = row.kernel or row.name
        named = [launch for launch in record["launches"] if kernel in launch["name"]]
        launch = max(named, key=lambda launch: launch["blocks"])
        mangled = next(re.finditer(rf"\.entry (_Z{len(kernel)}{kernel}\w+)", twins))[1]
        pair = [assemble(cuda, launch["ptx"], launch["name"]), assemble(cuda, twins, mangled)]
        ours, theirs = (per_unit(code, row.marker, row.is_loop) for code in pair)
        print(
            f"| `{kernel}` | {row.unit} | {ours:.2f} | {theirs:.2f} | {ours / theirs:.2f} |",
            f"{pair[0].registers}; {pair[1].registers} | {pair[0].spilled_bytes}; {pair[1].spilled_bytes} |",
            f"{launch['blocks']} | {record['waits']} |",
        )


def count_products(program: str, cuda: Path) -> None:
    def squares(n: int) -> list[str]:
        return [f"n={n}", "a=zeros(n, n)", "b=zeros(n, n)", "c=zeros(n, n)"]

    def tall(n: int) -> list[str]:
        return [f"n={n}", "x=zeros(100000, n)", "c=zeros(n, n)"]

    print("\n| Product | Instructions for each | | Registers | Spilled bytes | Blocks |\n|---|---" + "|--:" * 4 + "|")
    for name, entry, args in [
        *((f"`f32`, {n}²", "operator", squares(n)) for n in [512, 2048]),
        ("`f16`, 2048²", "halves", squares(2048)),
        *((f"`XᵀX` of 100,000 × {n}", "thin", tall(n)) for n in [1, 8, 64]),
    ]:
        launch = launched(program, HERE / "products.rs", entry, *args)["launches"][0]
        code = assemble(cuda, launch["ptx"], launch["name"])
        unit, marker = ("`mma`", "HMMA") if entry == "halves" else ("multiply-add", "FFMA")
        each = per_unit(code, marker, is_loop=True)
        print(f"| {name} | {unit} | {each:.2f} | {code.registers} | {code.spilled_bytes} | {launch['blocks']} |")


if __name__ == "__main__":
    compare_gallery(sys.argv[1], Path(sys.argv[2]))
    count_products(sys.argv[1], Path(sys.argv[2]))
