"""Users and films that are numbered alike, wherever ids are taken."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect import Bipartite, CommdetectError, Features, as_graph, detect, evaluate
from commdetect.cli import main

# Users 1 to 6 watch the films 7 to 12, and users 7 to 12 the films 1 to 6.
RATINGS = pd.DataFrame(
    np.argwhere(np.kron(1 - np.eye(2), np.ones((6, 6)))) + 1, columns=["userId", "movieId"]
)
PIVOT = RATINGS.assign(stars=4).pivot(index="userId", columns="movieId", values="stars")
MOVIES = pd.DataFrame({"movieId": range(1, 13), "genre": np.repeat(["comedy", "horror"], 6)})
GENRES = MOVIES.set_index("movieId")["genre"]


@pytest.fixture(scope="module", params=["table", "pivot", "file"])
def result(request, tmp_path_factory):
    if request.param == "table":
        return detect(RATINGS, bipartite=True)
    if request.param == "pivot":
        return detect(Bipartite(PIVOT))
    folder = tmp_path_factory.mktemp("ratings")
    RATINGS.to_csv(folder / "r.csv", index=False)
    assert main(["detect", f"{folder}/r.csv", "--bipartite", "--save", f"{folder}/saved"]) == 0
    return commdetect.load(folder / "saved")


def comedies(result):
    return result.column_labels[0]


def name_of(result, community, **options):
    return result.summary(**options)["name"][community]


@pytest.mark.parametrize("name", ["movieId", "movie_id", "Movies", "target"])
def test_attributes_go_to_the_side_that_their_column_names(result, name):
    table = MOVIES.rename(columns={"movieId": name})
    for given in table, table.set_index(name), table.set_index(name)["genre"], table.astype(str):
        graph = as_graph(result.graph, nodes=pd.DataFrame(given))
        assert graph.attributes["genre"].notna().tolist() == graph.sides.tolist()
        assert name_of(result, comedies(result), attributes=given).startswith("genre = comedy")
    users = as_graph(result.graph, nodes=table.rename(columns={name: "user"}))
    assert users.attributes["genre"].isna().tolist() == users.sides.tolist()


def test_ids_without_a_telling_name_are_a_question_whose_answers_work(result):
    plain = GENRES.to_dict()
    for call in (
        lambda given: result.summary(attributes=given),
        lambda given: evaluate(result, given),
        lambda given: commdetect.from_labels(result.graph, given),
        lambda given: detect(result.graph, known=given),
    ):
        for given in plain, GENRES.rename_axis("id"):
            with pytest.raises(CommdetectError, match="'userId' or 'movieId', or write each as"):
                call(given)
    for word, is_second in ("source", False), ("target", True):
        marked = {f"{word} {film}": genre for film, genre in plain.items()}
        truth = commdetect.Truth.of(marked, result.graph)
        assert (truth.labelled == (result.graph.sides == is_second)).all()
    assert evaluate(result, result.labels, "ari")["ari"] == 1


def test_ids_that_are_exactly_one_side_need_no_name():
    graph = as_graph(RATINGS[RATINGS["userId"] < 10], bipartite=True)
    assert (commdetect.Truth.of(GENRES.to_dict(), graph).labelled == graph.sides).all()


def test_known_and_given_labels(result, tmp_path):
    told = detect(result.graph, known=GENRES[[1, 7]])
    assert name_of(told, comedies(told)) == "comedy"
    given = commdetect.from_labels(result.graph, GENRES)
    assert name_of(given, comedies(given)) == "comedy"

    told = detect(result.graph, known=pd.Series({1: "fans"}).rename_axis("userId"))
    assert detect(result.graph, **told.options).labels == told.labels
    told.save(tmp_path / "saved")
    loaded = commdetect.load(tmp_path / "saved")
    assert name_of(detect(result.graph, start=loaded), told.row_labels[0]) == "fans"
    assert loaded.predict({100: [7]}).labels == {100: told.row_labels[0]}


def test_a_film_that_nobody_rated_is_not_the_user_of_its_number():
    horror = RATINGS[RATINGS["userId"] < 7]
    graph = as_graph(horror, bipartite=True, nodes=MOVIES)
    assert graph.attributes["genre"].notna().tolist() == graph.sides.tolist()
    assert graph.sides[graph.index["target 1"]]
    assert "6 of 12 rows of the attributes match no node" in graph.notes[0]
    result = detect(horror, bipartite=True)
    with pytest.raises(CommdetectError, match="lacks: 'target 1'"):
        detect(horror, bipartite=True, known=GENRES[[1, 7]])
    with pytest.raises(CommdetectError, match="opposite sides"):
        result.predict({100: [1, 7]})
    with pytest.raises(CommdetectError, match="'source 7'"):
        result.predict({7: [8]})
    assert result.predict({"source 7": [8]}).labels == {"source 7": result.labels[8]}
    with pytest.warns(UserWarning, match="lacks 6 of"):
        evaluate(result, GENRES)
    views = detect([result.graph, Features(GENRES.to_frame())]).data
    assert not views.views[1].present[views.nodes.index(1)]
    assert views.views[1].present.sum() == 12


def test_new_users_and_new_films(result):
    table = pd.DataFrame({"userId": 100, "movieId": [1, 2, 3]})
    pivot = Bipartite(table.assign(n=1).pivot(index="userId", columns="movieId", values="n"))
    for new in {100: [1, 2, 3]}, {100: {"target 1": 2}}, table, table.iloc[:, ::-1], pivot:
        assert result.predict(new).labels == {100: comedies(result)}
    assert result.predict([(100, 1)]).labels == {100: comedies(result)}
    assert result.predict({"target 99": [7, 8]}).labels == {"target 99": comedies(result)}
    film = pd.DataFrame([[1, 1]], pd.Index([99], name="movieId"), pd.Index([7, 8], name="userId"))
    assert result.predict(Bipartite(film)).labels == {99: comedies(result)}
    with pytest.raises(CommdetectError, match="call it 'target 100'"):
        result.predict({100: [99]})


def test_the_ids_in_a_graph_of_new_nodes_need_a_side(result):
    graph = nx.Graph([(100, 1), (100, 2)])
    for new in graph, as_graph(graph):
        with pytest.raises(CommdetectError, match="'source 1' for the first side or 'target 1'"):
            result.predict(new)
    for word, community in ("target", comedies(result)), ("source", result.row_labels[0]):
        marked = nx.relabel_nodes(graph, {id: f"{word} {id}" for id in (1, 2)})
        assert result.predict(marked).labels == {100: community}
    nx.set_node_attributes(graph, {100: 0, 1: 1, 2: 1}, "bipartite")
    assert result.predict(graph).labels == {100: comedies(result)}
    assert result.predict(nx.Graph([("target 99", 7)])).labels == {"target 99": comedies(result)}


def test_a_start_on_a_table_in_which_no_ids_meet_or_the_columns_are_swapped(result):
    result = result.rename({int(comedies(result)): "comedy"})
    for table in RATINGS[RATINGS["userId"] > 6], RATINGS.iloc[:, ::-1]:
        later = detect(table, start=result)
        assert name_of(later, comedies(later)) == "comedy"
    assert later.changes(result).empty
    some = detect(RATINGS[RATINGS["userId"] < 7], bipartite=True)
    assert commdetect.Truth.of(some, later.graph).labelled[later.graph.index["target 7"]]
    with pytest.raises(CommdetectError, match="same order"):
        detect(as_graph(RATINGS.iloc[:, ::-1], bipartite=True), start=result)


def test_views_beside_two_mode_data():
    graph = as_graph(RATINGS, bipartite=True)
    some = as_graph(RATINGS[RATINGS["userId"] > 6], bipartite=True)
    result = detect([graph, some, Features(GENRES.to_frame())])
    assert result.nodes == graph.nodes
    assert (result.data.views[2].present == graph.sides).all()
    new = pd.DataFrame({"userId": [100], "movieId": [1]})
    found = result.predict({1: as_graph(new, bipartite=True)})
    assert found.labels == {100: result.labels["target 1"]}
    with pytest.raises(CommdetectError, match="View 1: Both sides"):
        detect([graph, Features(GENRES.rename_axis(None).to_frame())])
    tags = as_graph(RATINGS.rename(columns={"movieId": "tagId"}), bipartite=True)
    with pytest.raises(CommdetectError, match="'tag 7'"):
        detect([graph, tags])


def test_tracking():
    table = pd.concat([RATINGS.assign(time=0), RATINGS[RATINGS["userId"] > 6].assign(time=1)])
    timeline = commdetect.track(table, bipartite=True, nodes=MOVIES, known=GENRES[[1, 7]])
    for result in timeline.results:
        assert name_of(result, comedies(result)) == "comedy"
        assert result.data.attributes["genre"].notna().tolist() == result.graph.sides.tolist()


def test_the_commands(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    RATINGS.to_csv("r.csv", index=False)
    MOVIES.to_csv("movies.csv", index=False)
    MOVIES.rename(columns={"movieId": "userId"}).to_csv("users.csv", index=False)
    MOVIES.rename(columns={"movieId": "id"}).to_csv("ids.csv", index=False)
    command = ["detect", "r.csv", "--bipartite", "--save", "saved"]
    for flag in "--attributes", "--known", "--given":
        for path, name in ("movies.csv", "comedy"), ("users.csv", "horror"):
            assert main([*command, flag, path]) == 0
            result = commdetect.load("saved")
            node = "target 1" if path == "movies.csv" else "7"
            assert name in name_of(result, result.labels[node])
        assert main([*command, flag, "ids.csv"]) == 1
        assert "ids.csv: Both sides" in capsys.readouterr().err
    assert main([*command, "--features", "movies.csv", "--id-column", "movieId"]) == 0
    result = commdetect.load("saved")
    assert (result.data.views[1].present == result.graph.sides).all()
    assert main(["evaluate", "saved", "--truth", "users.csv", "--metrics", "ari"]) == 0
    assert capsys.readouterr().out.endswith("1.0000\n")
    assert commdetect.read_truth("movies.csv", result)[0] == {f"target {x}" for x in range(1, 7)}
