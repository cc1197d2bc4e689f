"""Tests of how labels, sparse matrices and durations reach the library."""

import datetime

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import lockstep
from lockstep._values import format_value

TWO_STATES = [[0.9, 0.1], [0.5, 0.5]]
FRAME = pd.DataFrame(TWO_STATES, index=["a", "b"], columns=["a", "b"])


def get_law(**options: object) -> dict[str, float]:
    result = lockstep.exact("matrix", **options)
    return dict(zip(result["states"], result["stationary"], strict=True))


@pytest.mark.parametrize(
    ("frame", "states"),
    [
        (FRAME[["b", "a"]], "ab"),
        (FRAME.loc[["b", "a"]], "ab"),
        (FRAME[["b", "a"]].rename(columns=str.upper), "ab"),
        (FRAME.reset_index(drop=True), "ab"),
        (FRAME.convert_dtypes(), "ab"),
        (pd.DataFrame(TWO_STATES)[[1, 0]], "01"),
        (pd.DataFrame(TWO_STATES, index=[1, 2], columns=[1.0, 2.0])[[2.0, 1.0]], "12"),
        (pd.DataFrame(TWO_STATES, index=['"', "é"], columns=['"', "é"]), '"é'),
    ],
)
def test_frame_is_paired_by_label_as_its_file_is(frame, states, tmp_path):
    frame.to_csv(tmp_path / "chain.csv")
    expected = pytest.approx({states[0]: 5 / 6, states[1]: 1 / 6})
    assert get_law(rows=frame) == expected
    assert get_law(file=tmp_path / "chain.csv") == expected


def test_list_of_series_is_paired_by_label():
    rows = [FRAME.loc["a"].sort_values(), FRAME.loc["b"]]
    assert get_law(rows=rows) == pytest.approx({"a": 5 / 6, "b": 1 / 6})


def test_start_is_a_label():
    curve = lockstep.exact("matrix", rows=FRAME.loc[["b", "a"]], start="a").curve
    assert_allclose(curve["tv"], 1 / 6 * 0.4 ** curve["t"], rtol=1e-8)


def test_unpaired_labels_are_named():
    with pytest.raises(lockstep.InputError, match='column "c" has no row, and row "b" has no'):
        get_law(rows=FRAME.rename(columns={"b": "c"}))


def test_counts_need_normalize():
    counts = pd.crosstab(pd.Series(list("aaab")), pd.Series(list("aaba")))
    assert get_law(rows=counts, normalize=True) == pytest.approx({"a": 0.75, "b": 0.25})
    with pytest.raises(lockstep.InputError, match=r"sums to 3.*normalize"):
        get_law(rows=counts)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, sparse.dok_array])
def test_sparse_matrix_equals_dense(kind):
    dense = np.array([[0, 0.25, 0.75], [1 / 3, 2 / 3, 0], [1, 0, 0]])
    assert lockstep.exact("matrix", rows=kind(dense)) == lockstep.exact("matrix", rows=dense)
    expected = pytest.approx({"1": 0.4, "2": 0.4, "3": 0.2})
    assert get_law(rows=kind(dense > 0), normalize=True) == expected
    with pytest.raises(lockstep.InputError, match="square"):
        get_law(rows=kind(dense[:2]))


@pytest.mark.parametrize(
    "duration",
    [
        np.timedelta64(5_000_000_000, "ns"),
        np.array(np.timedelta64(5_000_000_000, "ns")),
        np.timedelta64(5000, "ms"),
        datetime.timedelta(seconds=5),
        pd.Timedelta(seconds=5),
    ],
)
def test_duration_keeps_its_unit(duration):
    assert format_value(duration) == "5.000000000s"
    assert lockstep.exact("matrix", rows=TWO_STATES, time_limit=duration)["complete"]


class Minutes:
    """An array with a unit, as in Pint and Astropy."""

    units = "min"

    def __array__(self, dtype=None, copy=None):
        return np.array(5.0)


@pytest.mark.parametrize(
    "options",
    [
        {"time_limit": np.datetime64(5, "ns")},
        {"time_limit": np.timedelta64(1, "M")},
        {"time_limit": np.timedelta64("NaT", "s")},
        {"time_limit": Minutes()},
        {"steps": np.timedelta64(5, "ns")},
        {"at": np.array([5, 6], "timedelta64[ns]")},
        {"rows": np.ma.masked_equal(TWO_STATES, 0.1)},
    ],
)
def test_value_is_not_read_as_its_bare_number(options):
    with pytest.raises(lockstep.InputError):
        lockstep.exact("matrix", **{"rows": TWO_STATES, **options})


@pytest.mark.parametrize("parameter", ["shape", "rate"])
@pytest.mark.parametrize(
    "value",
    [
        np.timedelta64(5, "ns"),
        np.datetime64(5, "ns"),
        np.array([5, 6], "timedelta64[s]"),
        [np.timedelta64(5, "s")],
        pd.Series(pd.to_timedelta([5, 6], unit="s")),
        np.ma.masked_equal([5.0, 6.0], 6.0),
        np.array([5 + 1j]),
        Minutes(),
    ],
)
def test_gamma_parameter_is_not_read_as_its_bare_number(parameter, value):
    with pytest.raises(lockstep.InputError, match=parameter):
        lockstep.sample_gamma(**{"shape": 2, parameter: value})


@pytest.mark.parametrize("shape", [[2, 3], pd.Series([2, 3]), np.ma.masked_equal([2, 3], 4)])
def test_gamma_parameter_may_be_any_real_array(shape):
    expected = lockstep.sample_gamma(np.array([2.0, 3.0]), seed=1)
    assert lockstep.sample_gamma(shape, seed=1).tolist() == expected.tolist()
