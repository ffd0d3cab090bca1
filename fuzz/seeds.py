"""`seeds.py FOLDER` leaves a first corpus for each fuzzer, from the tests' own files and ONNX's node cases."""

import base64
import re
import sys
import zlib
from collections.abc import Iterable
from pathlib import Path

from onnx.backend.test.loader import load_model_tests

ROOT = Path(__file__).resolve().parents[1]
# Short inputs run many times faster.
LONGEST = 3000


def save(target: str, seeds: Iterable[bytes]) -> None:
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        if len(seed) <= LONGEST:
            (folder / f"seed-{number}").write_bytes(seed)


def main() -> None:
    files = [path.read_bytes() for path in [*ROOT.glob("shaders/gallery/*.rs"), *ROOT.glob("tests/conformance/*.rs")]]
    entries = [entry for text in files for entry in re.findall(rb"(?ms)^#\[kernel.*?^}", text)]
    errors = re.findall(rb"(?s)```rust\n(.*?)```", (ROOT / "docs/errors.md").read_bytes())
    save("front_end", files + entries + errors)
    save("inputs", {text for file in files for text in re.findall(rb"#\[input\((.*?)\)\]\s", file)})
    save("onnx", (case.model.SerializeToString() for case in load_model_tests(kind="node") if case.model))
    stored = b"".join(path.read_bytes() for path in (ROOT / "tests/compatibility").glob("links*.txt"))
    links = re.findall(rb"work=([\w-]+)", stored)
    packed = [base64.urlsafe_b64decode(link + b"==") for link in links]
    save("share_link", links + packed + [zlib.decompress(own) for own in packed])


if __name__ == "__main__":
    main()
