"""Loading compiled kernels quickly, and saying when they are compiled, which looks like a hang."""

import logging
import math
import sys
import time
from typing import Any

from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys

from scene_graph_ros.errors import log

PERIOD = 5.0  # seconds between reports


class KernelCache(FunctionCache):
    """Numba's cache, which loads machine code without first setting up the compiler.

    That setup takes 0.3 s and imports SciPy. Of all it does, compiled code needs only the memory
    runtime, unless it hashes strings. Numba still sets the compiler up if a kernel is not cached.
    """

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)


def keep_on_disk(compiled: Any) -> None:
    """As `cache=True`, but with a `KernelCache`, for which Numba has no public option.

    If a later Numba renames what this uses, kernels load in the usual way and a test fails.
    """
    if hasattr(compiled, '_cache') and hasattr(FunctionCache, '_load_overload'):
        compiled._cache = KernelCache(compiled.py_func)
    else:
        compiled.enable_caching()


class CompilationProgress(event.Listener):
    """Numba tells it of each compilation. Kernels that load from the cache cause none."""

    def __init__(self) -> None:
        self.declared = 0  # kernels that have been imported, of which a job may need only some
        self._compiled, self._reported = set[object](), -math.inf

    def on_start(self, started: event.Event) -> None:
        function = started.data['dispatcher'].py_func
        if not function.__module__.startswith('scene_graph_ros'):
            return
        self._compiled.add(function)
        if time.monotonic() - self._reported > PERIOD:
            self._reported = time.monotonic()
            # A script that reads our output gets only what is wrong. A node logs this anyway.
            log.log(
                logging.WARNING if sys.stderr and sys.stderr.isatty() else logging.INFO,
                f'compiling kernel {len(self._compiled)} of at most {self.declared}; this happens '
                'once on each machine',
            )

    def on_end(self, ended: event.Event) -> None:
        pass


PROGRESS = CompilationProgress()
event.register('numba:compile', PROGRESS)
