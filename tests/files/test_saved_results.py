import json
from dataclasses import fields, is_dataclass, replace
from datetime import UTC, date, datetime
from decimal import Decimal
from io import BytesIO
from uuid import UUID
from zipfile import ZipFile

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, issparse

import commdetect
from commdetect import Features, FileError

LABELS = [
    7,
    "7",
    "007",
    (1, ("a", 2)),
    -(2**70),
    2.5,
    np.int32(9),
    frozenset({1}),
    b"\xff",
    "\ud800",
]


def assert_same(first, second):
    assert type(first) is type(second)
    if is_dataclass(first):
        for field in fields(first):
            assert_same(getattr(first, field.name), getattr(second, field.name))
    elif isinstance(first, pd.DataFrame):
        pd.testing.assert_frame_equal(first, second, check_exact=True)
    elif isinstance(first, pd.Series):
        pd.testing.assert_series_equal(first, second, check_exact=True)
    elif issparse(first):
        assert_same(first.indices, second.indices)
        assert_same(first.toarray(), second.toarray())
    elif isinstance(first, np.ndarray | float):
        np.testing.assert_array_equal(first, second, strict=True)
    elif isinstance(first, dict):
        assert_same(list(first.items()), list(second.items()))
    elif isinstance(first, list | tuple):
        for one, other in zip(first, second, strict=True):
            assert_same(one, other)
    else:
        assert first == second


@pytest.fixture(scope="module")
def result():
    graph = nx.relabel_nodes(nx.barbell_graph(5, 0), dict(enumerate(LABELS)))
    return commdetect.detect(graph, "dssnmf", ranks=(3, 2), beta=0.02, initializer="nndsvd")


@pytest.fixture
def saved(result, tmp_path):
    result.save(tmp_path / "saved")
    return tmp_path / "saved"


def test_everything_is_restored_exactly(result, saved):
    assert_same(commdetect.load(saved), result)
    commdetect.load(saved).save(saved.with_name("again"))
    assert saved.with_name("again").read_bytes() == saved.read_bytes()


def test_predict_and_start_work_on_a_loaded_result(result, saved):
    loaded, new = commdetect.load(saved), {"new": [7, "007"]}
    assert_same(loaded.predict(new).memberships, result.predict(new).memberships)
    assert_same(*(commdetect.detect(result.graph, start=start) for start in (loaded, result)))


def test_views_and_loadings(tmp_path):
    table = np.random.default_rng(0).random((12, 3))
    table[0, 0] = np.nan
    views = {("t", 1): Features(table, names=[1, "1", (2, 3)]), "g": nx.barbell_graph(5, 0)}
    result = commdetect.detect(views, "ism", ranks=2)
    result.save(tmp_path / "saved")
    assert_same(commdetect.load(tmp_path / "saved"), result)


def test_details_of_every_kind(result, saved):
    index = pd.MultiIndex([["a", 3], ["b", (1, 2)]], [[0, 1], [1, 0]], names=["view", None])
    details = {
        "frame": pd.DataFrame({"n": [1, 2], "text": ["x", None], 3: [True, False]}, index=index),
        "series": pd.Series([0.5, np.nan], index=["a", "b"], name=("x", 1)),
        "empty": pd.DataFrame(),
        (1, 2): [np.float32(0.1), np.float64(0.1), np.bool_(False), np.str_("é"), float("-inf")],
        "arrays": [np.array(["a", "bc"]), np.array([None, 1]), csr_array(np.eye(2))],
        "times": [date(2024, 1, 2), datetime(2024, 1, 2, tzinfo=UTC), pd.Timestamp("2024-01-02")],
        "others": [Decimal("1.10"), UUID(int=5), {1, 2}, float("nan"), {"tuple": [1]}],
    }
    replace(result, details=details).save(saved)
    assert_same(commdetect.load(saved).details, details)


def test_a_label_that_cannot_be_saved_is_named_and_the_old_file_kept(saved):
    before = saved.read_bytes()
    with pytest.raises(FileError, match=r"range\(0, 2\).*holds no range"):
        commdetect.detect(nx.empty_graph([range(2)])).save(saved)
    assert saved.read_bytes() == before


def test_a_file_that_is_cut_off_damaged_or_foreign(saved):
    whole = saved.read_bytes()
    broken = [whole[:size] for size in (0, 10, 100, len(whole) // 2, len(whole) - 1)]
    for content in (*broken, whole[:200] + bytes(50) + whole[250:], b"1 2\n"):
        saved.write_bytes(content)
        with pytest.raises(FileError, match="cut off"):
            commdetect.load(saved)
    with pytest.raises(FileError, match="No such file"):
        commdetect.load(saved.with_name("missing"))


def rewrite(path, name, change):
    with ZipFile(path) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    with ZipFile(path, "w") as archive:
        for member, content in members.items():
            archive.writestr(member, change(content) if member == name else content)


def test_a_newer_version(saved):
    rewrite(saved, "result.json", lambda text: json.dumps(json.loads(text) | {"version": 99}))
    with pytest.raises(FileError, match=r"version 99.*Upgrade"):
        commdetect.load(saved)


def test_a_pickled_array_is_refused(saved):
    np.save(pickled := BytesIO(), np.array([None]))
    rewrite(saved, "0.npy", lambda _: pickled.getvalue())
    with pytest.raises(FileError, match=r"damaged.*allow_pickle"):
        commdetect.load(saved)
