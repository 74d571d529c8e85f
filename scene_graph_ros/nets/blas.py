"""Keeping NumPy's matrix products on the calling thread."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """After each product, OpenBLAS's other threads spin on the cores that a network needs."""
    with _controller().limit(limits=1, user_api='blas'):
        yield
