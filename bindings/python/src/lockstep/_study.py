"""The results of a study."""

import itertools
import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._library import InputError
from ._results import Table, table

_BATCH = 64  # results that are held as Python objects at once


class Study(NamedTuple):
    """Two tables by column, ready for `pandas.DataFrame`."""

    cases: Table
    """A row for each case and replicate: "case.varied.x", "mixing_time.estimate" and so on."""
    curves: Table
    """A row for each of their steps, which repeats the "case." columns, and "complete" if any
    result is partial."""


def read_study(path: str | os.PathLike[str]) -> Study:
    """Reads a study's folder, or its results.jsonl."""
    file = Path(path)
    records = _records(file / "results.jsonl" if file.is_dir() else file)
    case_parts, curve_parts = [], []
    sizes: list[int] = []
    while batch := list(itertools.islice(records, _BATCH)):
        curves = [record.pop("curve", None) or [] for record in batch]
        sizes += map(len, curves)
        case_parts.append(table([dict(_flatten(record)) for record in batch]))
        curve_parts.append(table([row for curve in curves for row in curve]))
    cases = _stack(case_parts)
    keys = {name: cases[name].repeat(sizes) for name in cases if name.startswith("case.")}
    if False in cases.get("complete", ()):
        keys["complete"] = cases["complete"].repeat(sizes)
    return Study(cases, keys | _stack(curve_parts))


def _records(file: Path) -> Iterator[dict[str, Any]]:
    with file.open("rb") as lines:
        for number, line in enumerate(lines, 1):
            if line.isspace():
                continue
            try:
                record = json.loads(line)
                record = {"case": record["case"], **record}
            except (KeyError, TypeError, ValueError) as cause:
                message = f"{file}, line {number}, is not a study's result: {cause!r}"
                raise InputError(message) from None
            record.pop("paths", None)
            _normalize_rates(record)
            yield record


def _normalize_rates(record: dict[str, Any]) -> None:
    """Gives "rate" and "upper_decay" of a tv result one meaning for every release.

    A stored result without "upper_decay" holds that quantity under the name "rate". An unknown
    rate keeps its columns wherever "upper_decay" has any.
    """
    case = record["case"]
    if not (isinstance(case, dict) and str(case.get("command")).startswith("tv")):
        return
    if "upper_decay" not in record:
        record["upper_decay"] = record.pop("rate", None)
    if record["upper_decay"] and not record.get("rate"):
        record["rate"] = dict.fromkeys(record["upper_decay"], np.nan)


def _flatten(fields: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in fields.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        elif value is not None:
            yield prefix + name, value


def _stack(parts: list[Table]) -> Table:
    """Joins tables end to end, and empties them. A column that a part lacks is unknown there."""
    sizes = [max(map(len, part.values()), default=0) for part in parts]

    def join(name: str) -> NDArray[Any]:
        pieces = [part.pop(name, None) for part in parts]
        is_number = all(piece is None or piece.dtype.kind in "if" for piece in pieces)
        unknown = np.nan if is_number else None
        both = zip(pieces, sizes, strict=True)
        return np.concatenate([np.full(n, unknown) if p is None else p for p, n in both if n])

    return {name: join(name) for name in dict.fromkeys(itertools.chain(*parts))}
