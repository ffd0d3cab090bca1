import re
import runpy
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def test_the_manuals_examples_run(monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(encoding="utf-8"), re.DOTALL)
    assert len(examples) == 4
    monkeypatch.chdir(ROOT)
    exec("".join(examples), {})  # noqa: S102


def test_a_released_program_runs():
    runpy.run_path(str(ROOT / "tests/compatibility/programs/notebook.py"))
