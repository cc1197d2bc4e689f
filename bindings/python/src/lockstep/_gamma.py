"""Gamma variates."""

import copy
import os
import weakref
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from ._library import CHUNK, Floats, InputError, Position, buffer, call, writable
from ._values import convert_floats

Size = int | Sequence[int]

_PIECE = 512 * CHUNK  # Python checks for an interrupt between pieces


class Stream:
    """A seeded source of variates. It can be copied and pickled.

    The seed is a whole number from 0 to 2**64 - 1, and is random if left out. Threads that
    share a stream get independent variates, in no fixed order. In a child of fork, a stream
    whose seed was left out takes a new one.
    """

    def __init__(self, seed: int | str | None = None) -> None:
        self._position = Position()
        call("lockstep_seed", self._position, None if seed is None else str(seed).encode())
        if seed is None:
            _unseeded_streams.add(self)

    @property
    def seed(self) -> int:
        """The seed, as given or drawn."""
        return int(self._position.seed)

    def __copy__(self) -> "Stream":
        return copy.deepcopy(self)

    def gamma(
        self,
        shape: ArrayLike,
        *,
        rate: ArrayLike = 1.0,
        size: Size | None = None,
        out: Floats | None = None,
    ) -> Floats:
        """Draws variates of density proportional to x**(shape - 1) * exp(-rate * x).

        The rate is 1/scale: the mean is shape/rate. Shape and rate broadcast to `size`, or
        against each other. `out` is filled in place, and may be `shape` or `rate` itself.
        """
        shapes, rates = convert_floats("shape", shape), convert_floats("rate", rate)
        if out is None:
            out = np.empty(np.broadcast(shapes, rates).shape if size is None else size)
        elif size is not None and np.broadcast_shapes(size) != writable(out).shape:
            raise InputError(f"size is {size}, but out has the shape {out.shape}")
        address, n = buffer(writable(out))
        if shapes.ndim or rates.ndim:
            shapes, rates = _column(shapes, out), _column(rates, out)
            call("lockstep_gamma_each", self._position, address, n, *buffer(shapes), *buffer(rates))
            return out
        for first in range(0, n or 1, _PIECE):
            piece = address + first * out.itemsize, min(_PIECE, n - first)
            call("lockstep_gamma", self._position, *piece, float(shapes), float(rates))
        return out


_unseeded_streams: weakref.WeakSet[Stream] = weakref.WeakSet()


def _reseed_streams() -> None:
    for stream in _unseeded_streams:
        stream._position = Position(seed=int.from_bytes(os.urandom(8), "little"))


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reseed_streams)


def _column(values: Floats, out: Floats) -> Floats:
    """One value, or one for each element of out, copied only if its layout requires it."""
    if values.size != 1 and values.shape != out.shape:
        values = np.broadcast_to(values, out.shape)
    return values if values.flags.c_contiguous and values.flags.aligned else values.copy()


def sample_gamma(
    shape: ArrayLike,
    *,
    rate: ArrayLike = 1.0,
    size: Size | None = None,
    out: Floats | None = None,
    seed: int | str | None = None,
) -> Floats:
    """`Stream(seed).gamma(...)`: the numbers that `lockstep sample gamma` gives."""
    return Stream(seed).gamma(shape, rate=rate, size=size, out=out)
