import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect_datasets.paper import Paper
from support import ROOT

PUBLISHED = pd.read_csv(ROOT / "benchmarks/paper-published.csv", index_col=[1, 2, 3, 0])
SETTINGS = [(18, 1, 0.05), (50, 5, 0.1), (100, 10, 0.4)]


def mean_mrsa(setting, method, **options):
    n, shared, noise = setting
    total = np.zeros(2)
    for seed in range(10):
        matrix, *truths = Paper(n=n, shared=shared, noise=noise, seed=seed).matrices()
        result = commdetect.detect(matrix, method, ranks=(4, 2), seed=seed, **options)
        total += [commdetect.evaluate(result, truths[i], ["mrsa"], i)["mrsa"] for i in (0, 1)]
    return total / 10


def published(setting):
    return PUBLISHED.sort_index().loc[setting]


@pytest.mark.parametrize("setting", SETTINGS)
@pytest.mark.parametrize("method", ["dssnmf", "dsnmf", "mulnmf"])
def test_the_factorizers_come_near_the_published_errors(method, setting):
    assert (mean_mrsa(setting, method) / published(setting)[method] <= [1.3, 2]).all()


@pytest.mark.parametrize("setting", SETTINGS[:2])
def test_fkm_matches_the_published_first_layer(setting):
    assert mean_mrsa(setting, "fkm")[0] == pytest.approx(published(setting)["fkm"][1], rel=0.1)


@pytest.mark.parametrize("setting", SETTINGS)
def test_refitting_beats_every_published_method(setting):
    assert (mean_mrsa(setting, "dssnmf", refit=True) < published(setting).min(axis=1)).all()


def test_the_papers_own_options_come_near_its_errors():
    options = {"initializer": "mulnmf", "solver": "fpgm", "weights": "balanced", "normalize": False}
    errors = mean_mrsa(SETTINGS[1], "dssnmf", **options)
    assert (errors / published(SETTINGS[1])["dssnmf"] <= [1.3, 2]).all()


def test_both_true_levels_are_recovered_with_their_overlap():
    sample = commdetect.load_dataset("dssnmf-paper", n=50, shared=5)
    levels = commdetect.detect(sample.graph, "dssnmf", ranks=(4, 2)).levels
    assert [len(group) for group in sample.truth] == [15] * 4
    for level, truth in zip(levels, [sample.truth, *sample.coarser_truths], strict=True):
        assert sorted(map(sorted, level.communities)) == sorted(map(sorted, truth))


def test_the_noise_is_symmetric_and_of_the_stated_size():
    matrix, fine, _ = Paper(noise=0.01).matrices()
    clean = fine @ fine.T
    assert np.array_equal(matrix, matrix.T)
    assert matrix.min() == 0
    spread = (matrix - clean)[clean > 0].std()
    assert spread == pytest.approx(0.01 * np.linalg.norm(clean) / len(clean), rel=0.05)


@pytest.mark.parametrize(("n", "shared"), [(50, 4), (20, 10), (21, 1)])
def test_sizes_that_give_no_equal_groups_are_refused(n, shared):
    with pytest.raises(commdetect.OptionError, match=f"n={n} and shared={shared}"):
        commdetect.load_dataset("dssnmf-paper", n=n, shared=shared)
