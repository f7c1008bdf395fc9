"""Share blocks of rows among the cores."""

import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8
MOST_BLOCKS = 32
# In nanoseconds, roughly: a block must be worth more than starting a thread.
LEAST_BLOCK_COST = 500_000
LEAST_BLOCK_ROWS = 256
MOST_PARTIAL_SUMS = 2**23

# Among how many threads the work that this thread is doing has been shared.
_sharing = ContextVar("sharing", default=1)


@cache
def _blas_libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


class _OneBlasThread:
    """BLAS's own threads slow small factorisations and spin on cores that the blocks need.

    The limit is process-wide, so its holders are counted.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: list[int] = []

    def __enter__(self) -> None:
        with self._lock:
            if not self._holders:
                self._before = [library.get_num_threads() for library in _blas_libraries()]
                for library in _blas_libraries():
                    library.set_num_threads(1)
            self._holders += 1

    def __exit__(self, *exception: object) -> None:
        with self._lock:
            self._holders -= 1
            if not self._holders:
                for library, threads in zip(_blas_libraries(), self._before, strict=True):
                    library.set_num_threads(threads)


one_blas_thread = _OneBlasThread()


def thread_count() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, MOST_THREADS)


def blocks_of(rows: int, cost_per_row: int, numbers_per_block: int = 1) -> list[slice]:
    """Equal blocks. Their edges depend on the job alone, so sums do not depend on the number of threads."""
    if rows * cost_per_row < 2 * LEAST_BLOCK_COST:
        return [slice(None)]
    room = max(MOST_PARTIAL_SUMS // numbers_per_block, 2)
    count = min(rows * cost_per_row // LEAST_BLOCK_COST, MOST_BLOCKS, room, rows // LEAST_BLOCK_ROWS)
    count = max(count - count % 2, 1)
    return [slice(rows * block // count, rows * (block + 1) // count) for block in range(count)]


def map_blocks(work: Callable[[Item], Result], blocks: Sequence[Item]) -> list[Result]:
    """`work` of each block, in the blocks' order. Work that is already being shared uses only the spare cores."""
    if len(blocks) == 1 or (threads := min(thread_count() // _sharing.get(), len(blocks))) <= 1:
        return [work(block) for block in blocks]
    waiting = enumerate(blocks)
    results: dict[int, Result] = {}

    def work_through() -> None:
        before = _sharing.set(threads)
        try:
            for index, block in waiting:
                results[index] = work(block)
        finally:
            _sharing.reset(before)

    # The threads end with the pass: nothing is left to leak, or to go missing after a fork.
    with ThreadPoolExecutor(threads - 1, thread_name_prefix="gmmviz-blocks") as pool:
        others = [pool.submit(work_through) for _ in range(threads - 1)]
        work_through()
        for other in others:
            other.result()
    return [results[index] for index in range(len(blocks))]
