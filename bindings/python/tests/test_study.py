"""Tests of read_study on stored results."""

import json
from pathlib import Path

import numpy as np
from numpy.testing import assert_array_equal

import lockstep


def write_results(directory: Path, *results: dict[str, object]) -> None:
    lines = (json.dumps({"case": {"command": "tv"}, **result}) + "\n" for result in results)
    (directory / "results.jsonl").write_text("".join(lines), "utf-8")


def test_rate_and_upper_decay_are_kept_apart(tmp_path: Path) -> None:
    without_rate: list[dict[str, object]] = [
        {"rate": {"value": 0.1}},  # without upper_decay, rate is the bound's decay
        {"rate": None, "upper_decay": {"value": 0.2}},
        {"rate": None, "upper_decay": None},
    ]
    write_results(tmp_path, *without_rate)
    assert_array_equal(lockstep.read_study(tmp_path).cases["rate.value"], [np.nan] * 3)

    write_results(
        tmp_path,
        *without_rate,
        {"rate": {"value": 0.8}, "upper_decay": {"value": 0.3}},
        {"case": {"command": "exact"}, "rate": {"value": 0.9}},
    )
    cases = lockstep.read_study(tmp_path).cases
    assert_array_equal(cases["rate.value"], [np.nan, np.nan, np.nan, 0.8, 0.9])
    assert_array_equal(cases["upper_decay.value"], [0.1, 0.2, np.nan, 0.3, np.nan])


def test_partial_curves_are_marked(tmp_path: Path) -> None:
    finished: dict[str, object] = {"complete": True, "curve": [{"t": 1}, {"t": 2}]}
    write_results(tmp_path, finished)
    assert "complete" not in lockstep.read_study(tmp_path).curves
    write_results(tmp_path, finished, {"complete": False, "curve": [{"t": 1}]})
    assert lockstep.read_study(tmp_path).curves["complete"].tolist() == [True, True, False]
