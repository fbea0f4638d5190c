"""Each score against a truth, beside another library or a plain statement of its definition."""

from collections import Counter
from itertools import combinations, permutations
from math import log2

import igraph
import networkx as nx
import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_mutual_info_score

from commdetect import OptionError, evaluate
from commdetect_plugins.evaluators import omega

N = 40
RING = nx.cycle_graph(N)
AGREEMENTS = ["nmi", "ami", "ari", "onmi", "omega", "f1"]


def score(result, truth, metric):
    return evaluate(result, truth, metric)[metric]


def as_groups(labels):
    return [set(np.flatnonzero(labels == label).tolist()) for label in np.unique(labels)]


def random_cover(rng):
    """Return communities that hold every node: of very unequal sizes, and overlapping."""
    count = rng.integers(2, 8)
    main = rng.choice(count, N, p=rng.dirichlet(np.full(count, 0.4)))
    extra = rng.random((N, count)) < rng.choice([0, 0.03, 0.3], count)
    table = extra | np.eye(count, dtype=bool)[main]
    return [set(np.flatnonzero(column).tolist()) for column in table.T if column.any()]


def plain_onmi(first, second, n=N):
    def h(count):
        return -count * log2(count / n) if count else 0

    def entropy(group):
        return h(len(group)) + h(n - len(group))

    def conditional(x, y):
        same, different = h(len(x & y)) + h(n - len(x | y)), h(len(x - y)) + h(len(y - x))
        return same + different - entropy(y) if same >= different else entropy(x)

    def information(xs, ys):
        return sum(entropy(x) - min(conditional(x, y) for y in ys) for x in xs)

    larger = max(sum(map(entropy, first)), sum(map(entropy, second)))
    return (information(first, second) + information(second, first)) / 2 / larger


def plain_omega(first, second):
    pairs = list(combinations(range(N), 2))
    a, b = ([sum({u, v} <= g for g in cover) for u, v in pairs] for cover in (first, second))
    observed = np.mean(np.equal(a, b))
    expected = sum(count * b.count(times) for times, count in Counter(a).items()) / len(pairs) ** 2
    return (observed - expected) / (1 - expected)


def plain_f1(first, second):
    table = np.array([[2 * len(x & y) / (len(x) + len(y)) for y in second] for x in first])
    return (table.max(axis=0).mean() + table.max(axis=1).mean()) / 2


@pytest.mark.parametrize("seed", range(8))
def test_partition_scores_equal_igraph_and_scikit_learn(result_of, seed):
    rng = np.random.default_rng(seed)
    known, found = (np.minimum(rng.geometric(rng.uniform(0.1, 0.8), N), 20) for _ in range(2))
    assert evaluate(result_of(RING, as_groups(found)), known, ["nmi", "ami", "ari"]) == {
        "nmi": pytest.approx(igraph.compare_communities(list(known), list(found), "nmi")),
        "ami": pytest.approx(adjusted_mutual_info_score(known, found)),
        "ari": pytest.approx(igraph.compare_communities(list(known), list(found), "adjusted_rand")),
    }


@pytest.mark.parametrize("seed", range(25))
def test_cover_scores_equal_their_definitions(result_of, seed, monkeypatch):
    monkeypatch.setattr(omega, "_ROWS_PER_CALL", 5)
    rng = np.random.default_rng(seed)
    known, found = random_cover(rng), random_cover(rng)
    assert evaluate(result_of(RING, found), known, ["onmi", "omega", "f1"]) == pytest.approx(
        {
            "onmi": plain_onmi(known, found),
            "omega": plain_omega(known, found),
            "f1": plain_f1(known, found),
        }
    )


def test_onmi_counts_a_best_match_that_shares_no_node(result_of):
    known = [{0}, set(range(40))]
    found = [set(range(1, 31)), set(range(40))]
    assert plain_onmi(known, found) > 0.01
    assert score(result_of(RING, found), known, "onmi") == pytest.approx(plain_onmi(known, found))


def test_onmi_equals_networkit(result_of):
    networkit = pytest.importorskip("networkit")

    def converted(groups):
        cover = networkit.Cover(N)
        cover.setUpperBound(len(groups))
        for number, group in enumerate(groups):
            for node in group:
                cover.addToSubset(number, node)
        return cover

    known = [set(range(15)), set(range(12, 30)), set(range(28, 40))]
    found = [set(range(10)), set(range(8, 20)), set(range(20, 33)), set(range(30, 40))]
    distance = networkit.community.OverlappingNMIDistance().getDissimilarity(
        networkit.Graph(N), converted(known), converted(found)
    )
    assert score(result_of(RING, found), known, "onmi") == pytest.approx(1 - distance)


def test_omega_of_partitions_is_the_adjusted_rand_index(result_of):
    scores = evaluate(result_of(RING, as_groups(np.arange(N) // 7)), np.arange(N) // 10)
    assert scores["omega"] == pytest.approx(scores["ari"])


def test_worked_example(result_of):
    result = result_of(nx.path_graph(4), [{0, 1}, {2, 3}])
    scores = evaluate(result, [{0, 1, 2}, {2, 3}], ["f1", "omega"])
    # The best matches have F1 4/5 and 1. Four of six pairs agree, and chance gives 16/36.
    assert scores == pytest.approx({"f1": 0.9, "omega": (4 / 6 - 16 / 36) / (1 - 16 / 36)})


@pytest.mark.parametrize("size", [1, 8, N], ids=["singletons", "blocks", "one community"])
def test_a_perfect_answer_scores_one(result_of, size):
    groups = as_groups(np.arange(N) // size)
    scores = evaluate(result_of(RING, groups), groups[::-1], [*AGREEMENTS, "mrsa"])
    assert scores == pytest.approx(dict.fromkeys(AGREEMENTS, 1) | {"mrsa": 0}, abs=1e-5)


@pytest.mark.parametrize("size", [1, N], ids=["singletons", "one community"])
def test_a_trivial_answer_scores_as_chance(result_of, size):
    result = result_of(RING, as_groups(np.arange(N) // size))
    scores = evaluate(result, np.arange(N) // 8, ["ami", "ari", "omega"])
    assert scores == {"ami": 0, "ari": 0, "omega": 0}


def test_a_partial_truth_scores_as_the_graph_of_its_nodes(result_of):
    found = [set(range(12)), set(range(10, 25)), set(range(25, 32)), set(range(32, 40))]
    known = [set(range(3, 14)), set(range(14, 28))]
    kept = set(range(3, 28))
    whole = evaluate(result_of(RING, found), known, AGREEMENTS)
    part = result_of(nx.path_graph(sorted(kept)), [group & kept for group in found[:3]])
    assert whole == pytest.approx(evaluate(part, known, AGREEMENTS))
    assert all(0 < value < 1 for value in whole.values())


def test_partition_scores_skip_nodes_with_several_true_communities(result_of):
    result = result_of(nx.path_graph(6), [{0, 1, 2}, {3, 4, 5}])
    assert score(result, [{0, 1, 2, 3}, {2, 3, 4, 5}], "ari") == 1
    with pytest.raises(OptionError, match="Use onmi"):
        score(result, [{0, 1}, {0, 1}], "ami")


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_mrsa_is_the_least_mean_angle_over_all_matchings(result_of, form):
    rng = np.random.default_rng(0)
    known, found = rng.random((N, 4)), rng.random((N, 4)) ** 3
    angles = np.arccos(np.corrcoef(known.T, found.T)[:4, 4:]) * 100 / np.pi
    least = min(angles[range(4), order].mean() for order in permutations(range(4)))
    assert score(result_of(RING, form(found)), form(known), "mrsa") == pytest.approx(least)


def test_mrsa_ignores_scale_and_offset_but_not_a_missing_column(result_of):
    known = np.random.default_rng(0).random((N, 2))
    assert score(result_of(RING, known[:, ::-1] * 7 + 1), known, "mrsa") < 1e-4
    assert score(result_of(RING, known[:, :1]), known, "mrsa") == pytest.approx(25)
    assert score(result_of(RING, np.ones((N, 2))), known, "mrsa") == pytest.approx(50)


def test_mrsa_splits_a_shared_node_evenly(result_of):
    factor = np.array([[1, 0], [1, 0], [0.5, 0.5], [0, 1]])
    assert score(result_of(nx.path_graph(4), factor), [{0, 1, 2}, {2, 3}], "mrsa") < 1e-4
