"""The commands. Their options go to the library as text, unread."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping
from ctypes import c_char_p, c_uint64
from typing import NamedTuple

import numpy as np

from ._library import Error, Floats, InputError, State, buffer, call, writable
from ._results import Result
from ._values import format_value

_POLL_SECONDS = 0.05  # Ctrl-C is heard between waits


class Progress(NamedTuple):
    """The work of one stage of a run. A pilot plans the run, and may end early."""

    done: float
    total: float
    elapsed: float
    pilot: bool


Watcher = Callable[[Progress], object]


def version() -> str:
    """The version of the library."""
    text = c_char_p()
    call("lockstep_version", text)
    return (text.value or b"").decode()


def options(command: str = "tv") -> dict[str, dict[str, str]]:
    """The `kind`, `default` and `help` of each option of a command, such as "tv shuffle"."""
    text = c_char_p()
    call("lockstep_options", command.encode(), text)
    return {o.pop("name").replace("-", "_"): o for o in json.loads(text.value or b"")}


def run(command: str, /, *, progress: Watcher | None = None, **options: object) -> Result:
    """Runs a command that has a result, such as "tv" or "exact matrix".

    `progress` is called a few times a second, on this thread. If Ctrl-C or an exception from
    `progress` ends the run, that exception's `result` attribute holds what was reached.
    """
    return _run(command, options, progress)


def tv(chain: str = "gibbs", *, progress: Watcher | None = None, **options: object) -> Result:
    """The total-variation curve by coupled pairs, as `run` gives it.

    The chain is "gibbs", "hypercube", "shuffle" or "matrix".
    """
    return _run(_of_chain("tv", chain), options, progress)


def exact(chain: str = "gibbs", *, progress: Watcher | None = None, **options: object) -> Result:
    """The curve of `tv`, computed without simulation."""
    return _run(_of_chain("exact", chain), options, progress)


def bound(**options: object) -> Result:
    """The paper's constants and theorems for the Gibbs sampler."""
    return _run("bound", options, None)


def couple(*, progress: Watcher | None = None, **options: object) -> Result:
    """The paper's construction for the Gibbs sampler, simulated."""
    return _run("couple", options, progress)


def sample_posterior(
    n: float, *, out: Floats | None = None, progress: Watcher | None = None, **options: object
) -> Floats:
    """Exact, independent draws from the posterior: n rows of u1, u2, ...

    `out` is filled in place. After a `time_limit`, only the rows that were drawn are returned.
    """
    options["n"] = n
    room = _run("sample posterior", options, None)
    shape = room["rows"], len(room["columns"])
    if out is None:
        out = np.empty(shape)
    elif writable(out).shape != shape:
        raise InputError(f"out has the shape {out.shape}; the sample's is {shape}")
    rows = _run("sample posterior", options, progress, out)["rows"]
    return out if rows == len(out) else out[:rows]


def _of_chain(command: str, chain: str) -> str:
    return command if chain == "gibbs" else f"{command} {chain}"


@contextlib.contextmanager
def _started(spec: bytes, out: Floats | None) -> Iterator[c_uint64]:
    job = c_uint64()
    try:
        if out is None:
            call("lockstep_start", job, spec)
        else:
            call("lockstep_start_sample", job, spec, *buffer(out))
        yield job
    finally:
        if job:
            call("lockstep_free", job)


def _run(
    command: str, options: Mapping[str, object], watcher: Watcher | None, out: Floats | None = None
) -> Result:
    texts = {k.replace("_", "-"): format_value(v) for k, v in options.items() if v is not None}
    state, reported = State(), Progress(0, 0, 0, False)
    with _started(json.dumps({"command": command, "options": texts}).encode(), out) as job:
        try:
            while state.result is None:
                progress = Progress(state.done, state.total, state.elapsed, bool(state.pilot))
                if watcher and progress != reported:
                    watcher(reported := progress)
                call("lockstep_wait", job, _POLL_SECONDS, state)
        except BaseException as stop:
            call("lockstep_cancel", job)
            with contextlib.suppress(Error, KeyboardInterrupt):  # a second interrupt ends the wait
                while state.result is None:
                    call("lockstep_wait", job, _POLL_SECONDS, state)
            vars(stop)["result"] = state.result and Result(json.loads(state.result))
            raise
        return Result(json.loads(state.result))
