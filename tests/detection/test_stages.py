"""Any initializer with any factorizer and any assigner, and what the host makes of their output."""

from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import (
    ConvergenceWarning,
    Factors,
    GraphError,
    Layer,
    OptionError,
    PluginError,
    components,
    detect,
)

CAVES = nx.ring_of_cliques(4, 6)
PATH = nx.path_graph(6)


@pytest.mark.filterwarnings("ignore::commdetect.ConvergenceWarning")
@pytest.mark.parametrize("ranks", [None, (4, 2)])
@pytest.mark.parametrize(
    ("initializer", "factorizer"),
    list(product(components("initializer"), components("factorizer"))),
)
def test_stages_combine_or_the_host_says_why_not(valid, initializer, factorizer, ranks):
    start, fitter = components("initializer")[initializer], components("factorizer")[factorizer]
    for assigner in components("assigner"):
        settings = {"initializer": initializer, "assigner": assigner, "ranks": ranks}
        if fitter().default_initializer(ranks) is None:
            with pytest.raises(OptionError, match="makes its own start"):
                detect(CAVES, fitter, **settings)
            del settings["initializer"]
        elif start.needs_ranks and not ranks:
            with pytest.raises(OptionError, match=r"cannot choose the number.*Pass ranks"):
                detect(CAVES, fitter, **settings)
            continue
        result = valid(detect(CAVES, fitter, **settings), CAVES)
        assert settings.items() <= result.options.items()
        if ranks:
            assert tuple(level.factor.shape[1] for level in result.levels) == ranks
        assert nx.community.modularity(CAVES, result.partition) > 0.3


def answering(output, **declared):
    class Canned(commdetect.Method):
        name = "canned"
        takes_ranks = declared.get("takes_ranks", False)
        signed = True

        def run(self, data, context):
            return output(data, context) if callable(output) else output

    return Canned


def layer(*rows, **more):
    return Factors([Layer(np.array(rows, dtype=float), **more)])


def test_components_see_no_isolated_node_and_weights_of_mean_one():
    def look(data, context):
        seen.update(nodes=data.nodes, weights=data.edges()[2].tolist())
        return Factors.from_labels([0, 0, 0])

    seen = {}
    graph = nx.empty_graph(["alone"])
    graph.add_weighted_edges_from([("a", "b", 1000), ("b", "c", -3000)])
    result = detect(graph, answering(look))
    assert seen == {"nodes": ["a", "b", "c"], "weights": pytest.approx([0.5, -1.5])}
    assert result.partition == [{"a", "b", "c"}, {"alone"}]
    assert result.best.factor.toarray().tolist() == [[0], [1], [1], [1]]
    assert result.graph.edges()[2].tolist() == [1000, -3000]


def test_a_node_with_a_zero_row_follows_its_heaviest_neighbours(valid):
    graph = nx.path_graph(5)
    graph.add_edge(2, 0, weight=0.5)
    graph.add_edge(2, 1, weight=3)
    result = detect(graph, answering(layer([1, 0], [0, 1], [0, 0], [0, 0], [0, 0])))
    assert valid(result, graph).partition == [{0}, {1, 2, 3, 4}]


def test_a_node_with_a_zero_row_never_follows_a_negative_edge():
    graph = nx.Graph([(0, 1), (1, 2, {"weight": -1})])
    assert detect(graph, answering(layer([1], [1], [0]))).partition == [{0, 1}, {2}]


def test_a_component_of_zero_rows_is_a_community_of_its_own(valid):
    graph = nx.Graph([(0, 1), (2, 3), (4, 5)])
    result = detect(graph, answering(layer([0], [0], [1], [1], [0], [0])))
    assert valid(result, graph).partition == [{2, 3}, {0, 1}, {4, 5}]
    assert result.best.columns.tolist() == [0, -1, -1]


def test_numbers_agree_across_attributes_when_columns_are_empty_or_secondary(valid):
    table = pd.DataFrame([[10, 11, 12, 13]])
    output = layer([0, 1, 3, 0], [0, 1, 0, 4], [0, 0, 0, 2], loadings={"views": table})
    result = valid(detect(nx.path_graph(3), answering(output)), range(3))
    assert result.partition == [{0}, {1, 2}]
    assert result.communities == [{0}, {1, 2}, {0, 1}]
    assert result.best.factor.tolist() == [[3, 0, 1, 0], [0, 4, 1, 0], [0, 2, 0, 0]]
    assert result.view_loadings.to_numpy().tolist() == [[12, 13, 11, 10]]


def test_scores_decide_where_a_layer_has_them():
    output = layer([-1, 5], [5, -1], scores=np.eye(2))
    level = detect(nx.path_graph(2), answering(output)).best
    assert (level.partition, level.factor.tolist()) == ([{0}, {1}], [[-1, 5], [5, -1]])


def test_the_best_level_is_the_methods_choice_else_set_by_ranks():
    labels = [0, 0, 1, 1, 2, 2], [0, 0, 0, 0, 1, 1]
    two_levels = answering(Factors.from_labels(*labels), takes_ranks=True)
    assert detect(PATH, two_levels).best_index == 1
    assert detect(PATH, two_levels, ranks=(3, 2)).best_index == 0
    assert detect(PATH, answering(Factors.from_labels(*labels, best=0))).best_index == 0
    assert detect(PATH, two_levels).levels[0].parents == [0, 0, 1]


def test_a_run_that_did_not_converge_warns_and_says_so():
    output = Factors([Layer(np.ones((6, 1)))], loss=[3, 2], converged=False, notes=["Hard."])
    with pytest.warns(ConvergenceWarning, match="canned stopped before it converged"):
        result = detect(PATH, answering(output))
    assert (result.converged, result.loss_history, result.notes) == (False, [3, 2], ("Hard.",))
    assert "not converged" in repr(result)


def leave(*_):
    raise SystemExit(3)


ONES = np.ones((6, 2))
FAULTS = {
    "returned a list, not commdetect.Factors": [0] * 6,
    "Factors of a Layer, not of a list": Factors(Layer(ONES)),
    "a ndarray where a Layer belongs": Factors([ONES]),
    "returned 0 layers": Factors([]),
    "a factor of type list": Factors([Layer(ONES.tolist())]),
    r"a factor of shape \(2, 6\), not \(6, rank\)": Factors([Layer(ONES.T)]),
    r"a factor of shape \(6,\)": Factors([Layer(ONES[:, 0])]),
    r"scores of shape \(6, 1\), not \(6, 2\)": Factors([Layer(ONES, ONES[:, :1])]),
    "NaN or infinite": Factors([Layer(ONES * np.inf)]),
    "negative membership": Factors([Layer(-ONES)]),
    "loadings 'views'": Factors([Layer(ONES, loadings={"views": ONES})]),
    "finest layer must be first": Factors([Layer(ONES[:, :1]), Layer(ONES)]),
    "recommended layer 1": Factors([Layer(ONES)], best=1),
    "a loss that is not": Factors([Layer(ONES)], loss=0.5),
    "notes that are not": Factors([Layer(ONES)], notes="One sentence."),
    "raised ZeroDivisionError": lambda *_: 1 / 0,
    "raised SystemExit: 3": leave,
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_broken_contract_names_the_component_and_the_fault(message):
    with pytest.raises(PluginError, match=f"The method 'canned' from .*test_stages .*{message}"):
        detect(PATH, answering(FAULTS[message]))


def test_ranks_that_a_component_ignores_are_a_fault():
    with pytest.raises(PluginError, match=r"shape \(6, 2\), not \(6, 3\)"):
        detect(PATH, answering(Factors([Layer(ONES)]), takes_ranks=True), ranks=3)


def test_the_stage_at_fault_is_the_one_blamed():
    class Short(commdetect.Initializer):
        name = "short"

        def initialize(self, graph, context):
            return Factors.from_labels([0, 1])

    class Flat(commdetect.Assigner):
        name = "flat"

        def assign(self, scores, graph, context):
            return np.ones(6)

    class Vague(commdetect.Preset):
        name = "vague"

        def stages(self, data):
            return "dsnmf"

    with pytest.raises(PluginError, match="The initializer 'short'"):
        detect(PATH, "dsnmf", initializer=Short)
    with pytest.raises(PluginError, match=r"The assigner 'flat'.*an assignment of shape \(6,\)"):
        detect(PATH, "dsnmf", assigner=Flat)
    with pytest.raises(PluginError, match=r"The method 'vague'.*not commdetect\.Stages"):
        detect(PATH, Vague)


def test_a_components_own_refusal_and_ctrl_c_pass_through():
    for error in (GraphError("Too small."), KeyboardInterrupt()):

        def stop(*_, error=error):
            raise error

        with pytest.raises(type(error)):
            detect(PATH, answering(stop))


def test_declared_input_is_checked_before_anything_runs():
    never = answering(lambda *_: pytest.fail("It ran."))
    with pytest.raises(GraphError, match=r"takes one graph, but got 2 views.*leiden"):
        detect([PATH, PATH], never)
    with pytest.raises(GraphError, match=r"takes no feature tables.*ism"):
        detect([commdetect.Features(ONES)], never)
