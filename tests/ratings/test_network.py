import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from commdetect import GraphError, OptionError, detect
from commdetect import partial_correlation_network as network_of


def weights(network):
    return nx.to_numpy_array(network)


def same(first, second):
    return list(first) == list(second) and np.allclose(weights(first), weights(second), atol=1e-6)


def notes(network):
    return " ".join(network.graph["notes"])


def test_without_the_lasso_an_edge_is_the_correlation_of_residuals(ratings):
    others = np.column_stack([np.ones(300), ratings.drop(columns=["a1", "a2"])])
    pair = ratings[["a1", "a2"]].to_numpy()
    residuals = pair - others @ np.linalg.lstsq(others, pair)[0]
    network = network_of(ratings, regularize=False)
    assert network.number_of_edges() == 66
    assert network.edges["a1", "a2"]["weight"] == pytest.approx(np.corrcoef(residuals.T)[0, 1])


def test_spearman_ignores_the_spacing_of_answers(ratings):
    assert same(network_of(ratings**3, "spearman"), network_of(ratings.rank(), "pearson"))


def test_independent_items_have_no_edges_and_no_keying():
    network = network_of(np.random.default_rng(0).integers(1, 6, (400, 10)))
    assert (list(network), network.number_of_edges()) == (list(range(10)), 0)
    assert network.graph["reverse_keyed"] == []


def test_the_table_is_unchanged_and_the_graph_is_plain_data(ratings):
    before = ratings.copy()
    network = network_of(ratings, "polychoric", missing_codes=[5])
    pd.testing.assert_frame_equal(ratings, before)
    assert json.loads(json.dumps(network.graph))["people"] == 300


class TestKeying:
    def test_edges_keep_raw_signs_and_communities_ignore_them(self, ratings):
        plain = network_of(ratings)
        keyed = network_of(ratings.assign(a1=6 - ratings.a1, c3=6 - ratings.c3))
        assert [item for item, mark in keyed.nodes(data="reverse_keyed") if mark] == ["a1", "c3"]
        assert "Reverse-keyed items: a1, c3." in keyed.graph["notes"]
        assert keyed["a1"]["a2"]["weight"] == pytest.approx(-plain["a1"]["a2"]["weight"])
        assert detect(keyed).partition == detect(plain).partition

    def test_a_scale_that_mildly_opposes_the_others_is_not_reversed(self, ratings):
        ratings.iloc[:, :4] = 6 - ratings.iloc[:, :4]
        assert network_of(ratings).graph["reverse_keyed"] == []

    @pytest.mark.parametrize("given", [[], ["b2"]])
    def test_the_users_key_wins(self, ratings, given):
        network = network_of(ratings.assign(a1=6 - ratings.a1), reverse_keyed=given)
        assert network.graph["reverse_keyed"] == given


class TestMissingAnswers:
    @pytest.fixture
    def gappy(self, ratings):
        gappy = ratings.astype(float)
        gappy.loc[:9, "a1"] = gappy.loc[5:19, "b1"] = np.nan
        return gappy

    def test_listwise(self, ratings, gappy):
        network = network_of(gappy)
        assert same(network, network_of(ratings[20:]))
        assert network.graph["missing_answers"] == {"a1": 10, "b1": 15}
        assert "Used 280 of 300 people; 25 answers missing (most for b1: 15)" in notes(network)

    @pytest.mark.parametrize("correlation", ["pearson", "spearman", "polychoric"])
    def test_pairwise(self, ratings, gappy, correlation):
        network = network_of(gappy, correlation, missing="pairwise")
        found = network.graph["correlations"]
        for people, first, second in (ratings, "c1", "c2"), (ratings[20:], "a1", "b1"):
            expected = network_of(people, correlation).graph["correlations"][first][second]
            assert found[first][second] == pytest.approx(expected, abs=1e-3)
        assert network.graph["n"] == pytest.approx(300 - (10 * 10 + 10 * 15 + 20) / 66)
        assert "280 to 300" in notes(network)

    @pytest.mark.parametrize("code", [99, -99, 9, -1, 44, "refused", np.inf])
    def test_a_code_is_refused_until_it_is_declared(self, gappy, code):
        coded = gappy.astype(object).where(gappy.notna(), code)
        with pytest.raises(GraphError, match=rf"'a1' has the .*{code}.*missing_codes"):
            network_of(coded)
        assert same(network_of(coded, missing_codes=[code]), network_of(gappy))

    def test_a_code_is_an_answer_on_its_scale_or_when_the_user_says_so(self, ratings):
        assert network_of(ratings + 4).graph["people_used"] == 300
        assert network_of(np.sign(ratings - 2.5)).graph["people_used"] == 300
        assert network_of(ratings.replace(5, 9), missing_codes=[]).graph["people_used"] == 300

    @pytest.mark.parametrize("code", [8, 7, 6, 0])
    def test_a_code_just_outside_the_scale_is_refused(self, ratings, code):
        is_coded = np.random.default_rng(0).random(ratings.shape) < 0.03
        with pytest.raises(GraphError, match=rf"the value {code}, .*\(1 to 5\)"):
            network_of(ratings.mask(is_coded, code))

    @pytest.mark.parametrize("tail", [[7, 7, 7], [6, 9]])
    def test_a_gap_in_the_tail_of_counts_is_no_code(self, ratings, tail):
        counts = np.repeat([0, 1, 2, 3, 4, 5], [100, 90, 60, 30, 15, 5])
        counts[: len(tail)] = tail
        assert "visits" in network_of(ratings.assign(visits=counts))
        counts[:3] = 99
        with pytest.raises(GraphError, match="'visits' has the value 99"):
            network_of(ratings.assign(visits=counts))

    def test_a_masked_answer_is_missing(self, gappy):
        masked = np.ma.masked_equal(gappy.fillna(0).to_numpy(int), 0)
        assert network_of(masked).graph["people_used"] == len(gappy.dropna())

    def test_a_scale_with_words_only_at_its_ends(self, ratings):
        worded = ratings.astype(object).replace({1: "Never", 5: "Always"})
        with pytest.raises(GraphError, match="not on the scale"):
            network_of(worded, scale=["Never", "Always"])
        assert same(network_of(worded, scale=["Never", 2, 3, 4, "Always"]), network_of(ratings))

    def test_what_qualtrics_records_is_no_item(self, ratings):
        noise = np.random.default_rng(0).integers(20, 90, (4, 300))
        logged = dict(
            zip(
                ["Duration (in seconds)", "Q_RecaptchaScore", "Q9_Click Count", "Q1_DO_2"],
                noise,
                strict=True,
            )
        )
        assert same(network_of(ratings.assign(ResponseId="R", **logged)), network_of(ratings))

    def test_answers_in_words(self, ratings):
        scale = ["Never", "Rarely", "Sometimes", "Often", "Always"]
        worded = ratings.map(lambda answer: scale[int(answer) - 1].upper())
        with pytest.raises(GraphError, match="scale="):
            network_of(worded)
        assert same(network_of(worded, scale=scale), network_of(ratings))

    def test_when_and_where_people_answered_is_no_item(self, ratings):
        days = np.arange(300) % 40
        table = ratings.assign(
            visit=45352 + days, Duration=90 + days, ResponseId="x", Status=days % 2
        )
        assert list(network_of(table)) == list(ratings)

    def test_too_few_complete_rows(self, ratings):
        gappy = ratings.mask(np.arange(300)[:, None] % 12 == np.arange(12))
        with pytest.raises(GraphError, match=r"leave 0 of 300 people.*pairwise"):
            network_of(gappy)
        assert len(network_of(gappy, missing="pairwise")) == 12

    @pytest.mark.parametrize("correlation", ["pearson", "polychoric"])
    def test_items_that_nobody_answered_together(self, gappy, correlation):
        gappy.loc[:150, "a1"] = gappy.loc[150:, "b1"] = np.nan
        with pytest.raises(GraphError, match="'a1' and 'b1' have no correlation"):
            network_of(gappy, correlation, missing="pairwise")


class TestColumns:
    @pytest.mark.parametrize(
        ("name", "values", "reason"),
        [
            ("flat", 3, "the same answer from everyone"),
            ("blank", np.nan, "no answers"),
            ("name", [f"p{i}" for i in range(300)], "not numbers"),
            ("remark", ["12", "tired", "late", "ok"] + [None] * 296, "not numbers"),
            ("when", pd.date_range("2020-01-01", periods=300), "not numbers"),
            ("PatientID", np.arange(300) // 2, "an identifier"),
            ("code", np.arange(300) * 7 % 300 + 1000, "an identifier"),
            ("again", lambda table: table.b2, "a duplicate of b2"),
            ("b2_recoded", lambda table: 6 - table.b2, "a duplicate of b2"),
        ],
    )
    def test_what_is_no_item_is_left_out_by_name(self, ratings, name, values, reason):
        network = network_of(ratings.assign(**{name: values}))
        assert same(network, network_of(ratings))
        assert network.graph["left_out"] == {name: reason}
        assert f"Left out ({reason}): {name}." in network.graph["notes"]

    def test_a_column_that_is_left_out_costs_no_people(self, ratings):
        network = network_of(ratings.assign(flat=[1.0] * 100 + [np.nan] * 200))
        assert network.graph["people_used"] == 300

    def test_an_item_may_be_called_patient(self, ratings):
        assert "patient" in network_of(ratings.rename(columns={"a1": "patient"}))

    def test_answers_may_be_text_nullable_or_ordered_categories(self, ratings):
        words = ["never", "rarely", "sometimes", "often", "always"]
        typed = ratings.astype({"a1": str, "a2": "Int64"})
        typed["a3"] = pd.Categorical.from_codes(ratings.a3 - 1, words, ordered=True)
        assert same(network_of(typed), network_of(ratings))

    def test_background_variables_are_nodes_only_on_request(self, ratings):
        person = np.arange(300)
        background = {"Alter": 18 + person % 52, "born": 1980 + person % 7, "Sex": person % 2}
        table = ratings.assign(**background, site_id=1 + person % 5)
        assert same(network_of(table), network_of(ratings))
        assert "items= to keep it): Alter, born, Sex." in notes(network_of(table))
        assert list(network_of(table, items=[*ratings, "Alter"])) == [*ratings, "Alter"]

    def test_items_may_have_a_second_scale_or_be_about_sex(self, ratings):
        sliders = 18 * ratings + np.random.default_rng(0).integers(-10, 10, ratings.shape)
        mixed = ratings.assign(a1=sliders.a1, a2=sliders.a2).rename(columns={"b1": "sex"})
        assert list(network_of(mixed)) == list(mixed)
        assert list(network_of(sliders.assign(age=18 + np.arange(300) % 52))) == list(ratings)

    @pytest.mark.parametrize("score", ["sum", "mean", "rounded mean"])
    def test_a_total_score_is_refused(self, ratings, score):
        parts = ratings[["a1", "a2", "a3"]]
        total = {"sum": parts.sum(axis=1), "mean": parts.mean(axis=1)}.get(
            score, parts.mean(axis=1).round(2)
        )
        with pytest.raises(GraphError, match=r"'total' follows from a1, a2, a3,"):
            network_of(ratings.assign(total=total), "spearman", items=[*ratings, "total"])

    @pytest.mark.parametrize(
        ("change", "message"),
        [
            (lambda table: table[:8], "8 people for 12 items"),
            (lambda table: table[:12], "12 people for 12 items"),
            (lambda table: table[:0], "no rows"),
            (lambda table: pd.concat([table, table.agg(["sum"])]), "far outside"),
            (lambda table: table[["a1"]], "2 or more items"),
            (lambda table: table.map("level {}".format), r"a1 \(not numbers\)"),
            (lambda table: table.rename(columns={"a2": "a1"}), "'a1' occurs 2 times"),
            (lambda table: "ratings.csv", "got str"),
        ],
    )
    def test_unusable_tables(self, ratings, change, message):
        with pytest.raises(GraphError, match=message):
            network_of(change(ratings))


class TestMatrix:
    @pytest.mark.parametrize(
        "form",
        [
            lambda table: table.corr(),
            lambda table: table.cov(),
            lambda table: table.corr().reset_index(),
            lambda table: table.corr().iloc[::-1],
            lambda table: table.corr().assign(item=table.columns).reset_index(drop=True),
            lambda table: table.corr().where(np.tri(12, dtype=bool)),
            lambda table: table.corr().where(np.tri(12, k=-1, dtype=bool)),
        ],
    )
    def test_a_matrix_gives_the_network_of_its_ratings(self, ratings, form):
        assert same(network_of(form(ratings), n=300), network_of(ratings))

    def test_the_sample_size_goes_with_a_matrix_and_only_with_one(self, ratings):
        with pytest.raises(OptionError, match="sample size"):
            network_of(ratings.corr())
        with pytest.raises(OptionError, match="leave n out"):
            network_of(ratings, n=300)
        with pytest.raises(OptionError, match="more people than items"):
            network_of(ratings.corr(), n=12)

    @pytest.mark.parametrize(
        ("above", "below", "message"),
        [
            (0.1, 0.6, "other way round"),
            (1.4, 1.4, "beyond a perfect"),
            (1, 1, "duplicates"),
            (np.nan, np.nan, "not a finite number"),
        ],
    )
    def test_a_wrong_entry_is_named(self, ratings, above, below, message):
        matrix = ratings.corr()
        matrix.loc["a1", "b1"], matrix.loc["b1", "a1"] = above, below
        with pytest.raises(GraphError, match=f"'a1' and 'b1'.*{message}"):
            network_of(matrix, n=300)

    def test_an_indefinite_matrix_is_repaired_a_little_or_refused(self):
        def matrix(last):
            return np.array([[1, 0.8, 0.8], [0.8, 1, last], [0.8, last, 1]])

        network = network_of(matrix(0.25), n=100)
        assert 0 < network.graph["repair"] < 0.02
        assert np.linalg.eigvalsh(pd.DataFrame(network.graph["correlations"]))[0] > 0
        assert "not positive definite" in notes(network)
        with pytest.raises(GraphError, match=r"not positive definite.*only by the lasso"):
            network_of(matrix(0.25), n=100, regularize=False)
        with pytest.raises(GraphError, match=r"not positive definite.*would move it"):
            network_of(matrix(-0.8), n=100)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"correlation": "pearsons"}, "Did you mean 'pearson'"),
        ({"missing": "drop"}, "listwise, pairwise"),
        ({"gamma": -1}, "gamma=-1"),
        ({"gamma": None}, "regularize=False"),
        ({"exclude": ["a9"]}, "exclude names 'a9'"),
        ({"reverse_keyed": ["z"]}, "reverse_keyed names 'z'"),
    ],
)
def test_wrong_options(ratings, options, message):
    with pytest.raises(OptionError, match=message):
        network_of(ratings, **options)


def test_steps_of_a_scale_that_differ_only_in_case_are_refused():
    scale = ["SD", "sd", "sa", "SA"]
    answers = pd.DataFrame(np.random.default_rng(0).choice(scale, (50, 3)))
    with pytest.raises(OptionError, match="a word twice"):
        network_of(answers, scale=scale)
