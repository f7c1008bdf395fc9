"""A damaged table or recording opens, or gets a plain message, soon and in little memory.

Set GMMVIZ_FUZZ for more tries. A library can end the process, so the files are read in a child of this module run as
a script, which prints each fault.
"""

import gzip
import io
import json
import os
import random
import re
import signal
import subprocess
import sys
import traceback
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
TRIES = int(os.environ.get("GMMVIZ_FUZZ", "4"))
MOST_SECONDS, MOST_BYTES = 10, 1 << 30  # of CPU time, and of memory beyond what the imports take
NUMBERS = (b"0", b"-1", b"99999", b"2000000000", b"1e308", b"-1e308", b"1e-320", b"1e999", b"nan", b"9" * 400)
WORDS = (
    *NUMBERS,
    b"",
    b"<",
    b"<0",
    b">1e999",
    b"5-1",
    b"1-1e308",
    b"(1,2]",
    b"1 \xc2\xb1 2",
    b"1,5",
    b"x",
    b"[]",
    b"{}",
)
MARKS = (*(bytes([mark]) for mark in b'"\n\r\t ,;|#%.-e[]{}\0\xff'), b"\n\n", b"\xe2\x80\xa8", b"[" * 3000, b" " * 3000)
SIZES = (b"\xff\xff\xff\x7f", b"\x7f\xff\xff\xff", b"\xff" * 4, b"\0" * 4, b"\0\0\0\x10", b"\x10\0\0\0")


def write_samples(folder):
    import numpy as np
    import openpyxl
    import soundfile

    from tests.data.test_formats import FRAME, WRITERS, X

    for name, write in WRITERS.items():
        write(folder / name)
    FRAME.assign(c=list("xy" * 15)).to_parquet(folder / "t.parquet")
    np.savez(folder / "t.npz", X=X, y=np.arange(30) % 2)
    book = openpyxl.Workbook()
    for row in [["a", "b"], *X.tolist()]:
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.active.row_dimensions[5].hidden = True
    book.save(folder / "t.xlsx")
    (folder / "t.csv.gz").write_bytes(gzip.compress(FRAME.to_csv().encode(), mtime=0))
    (folder / "long.csv").write_text("a;b;c\n" + "".join(f"{n},5;<{n % 9};q\n" for n in range(6000)))
    tone = np.sin(np.arange(3000) ** 1.2 / 9) / 2
    for kind in ("wav", "flac", "ogg", "mp3", "aiff"):
        soundfile.write(folder / f"t.{kind}", tone, 16000)
    texts = ("tables/semi_dec.csv", "tables/aligned.dat", "tables/utf16.txt", "tables/r_write_csv.csv")
    texts += ("measurements/bin_ranges.csv", "measurements/bin_midpoints.csv")
    stored = [*(TESTS / "cases" / name for name in texts), *(TESTS / "data" / "stored").glob("plants.*")]
    return sorted([*folder.iterdir(), *stored, *(TESTS / "cases" / "files").iterdir()], key=lambda path: path.name)


def damaged(content, dice):
    if content.startswith(b"PK") and dice.random() < 0.8:
        packed = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(packed, "w") as new:
            chosen = dice.choice([name for name in old.namelist() if re.search("sheet|book|content|npy", name)])
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name), dice) if name == chosen else old.read(name))
        return packed.getvalue()
    if content.startswith(b"\x1f\x8b") and dice.random() < 0.8:
        return gzip.compress(damaged(gzip.decompress(content), dice))
    for _change in range(dice.choice((1, 1, 2, 5))):
        at = int(len(content) * dice.random() ** dice.choice((1, 3)))  # sizes are mostly declared near the start
        number = re.compile(rb"\d[\d.]*").search(content, at)
        start, end = number.span() if number else (at, at)
        content = dice.choice(
            (
                content[:at],
                content[:at] + dice.randbytes(1) + content[at + 1 :],
                content[: at & ~3] + dice.choice(SIZES) + content[(at & ~3) + 4 :],
                content[:at] + dice.choice(MARKS) + content[at + dice.randrange(2) :],
                content[:at] + content[at + dice.randrange(-40, 40) :],
                content[:start] + dice.choice(WORDS) + content[end:],
                content[: max(end - len(word := dice.choice(NUMBERS[:4])), 0)] + word + content[end:],
            )
        )
    return content


def outcome(path):
    """What came of reading the file and taking all that a fit would from it."""
    from gmmviz.data.audio.recordings import is_audio, read_recording
    from gmmviz.data.readers.read import read_table
    from gmmviz.errors import InputError
    from gmmviz.fitting.problem import Problem

    try:
        if is_audio(path):
            return read_recording(path) and "opened"
        table = read_table(path)
        assert type(table).from_bytes(table.to_bytes()).rows == table.rows
        with suppress(InputError):
            assert Problem.of(table).points.rows
    except InputError as error:
        return f"asked for too much memory: {error}" if isinstance(error.__cause__, MemoryError) else "refused"
    except BaseException:
        return " ".join(traceback.format_exc().splitlines()[-4:])
    return "opened"


def fuzz(source, target, seeds):
    """Each seed's outcome. A child process takes the seeds in turn, and another goes on if it dies."""
    import resource

    outcomes = []
    while len(outcomes) < len(seeds):
        reading, writing = os.pipe()
        if not (child := os.fork()):
            most = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize() + MOST_BYTES
            resource.setrlimit(resource.RLIMIT_DATA, (most, most))
            for seed in seeds[len(outcomes) :]:
                target.write_bytes(damaged(source.read_bytes(), random.Random(f"{source.name} {seed}")))
                signal.setitimer(signal.ITIMER_PROF, MOST_SECONDS)
                os.write(writing, json.dumps(outcome(target)).encode() + b"\n")
            os._exit(0)
        os.close(writing)
        with os.fdopen(reading) as lines:
            outcomes += map(json.loads, lines)
        if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            outcomes.append("took too long" if code == -signal.SIGPROF else f"ended the process with {code}")
    return outcomes


@pytest.mark.skipif(sys.platform != "linux", reason="the caps on time and memory are Linux's")
def test_a_damaged_file_opens_or_gets_a_message(tmp_path):
    command = [sys.executable, "-m", "tests.data.test_fuzz", tmp_path]
    *faults, counts = subprocess.check_output(command, cwd=TESTS.parent, text=True).splitlines()
    assert not faults
    assert min(json.loads(counts).values()) > 10 * TRIES


if __name__ == "__main__":
    (samples := Path(sys.argv[1]) / "samples").mkdir(parents=True)
    counts = {"opened": 0, "refused": 0}
    for source in write_samples(samples):
        if re.search("".join(sys.argv[2:]), source.name):
            warnings.simplefilter("default")
            outcome(source)  # imports its library once for all the children
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", ".*multi-threaded, use of fork")
            for seed, result in enumerate(fuzz(source, samples.parent / source.name, range(TRIES))):
                if result in counts:
                    counts[result] += 1
                else:
                    print(source.name, seed, result, flush=True)
    print(json.dumps(counts))
