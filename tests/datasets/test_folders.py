import pytest
from scipy.sparse import csr_array, save_npz

import commdetect
from commdetect import FileError, load_dataset
from commdetect.cli import main
from support import shared


@pytest.fixture
def folders(tmp_path):
    files = {
        "school/edges.txt": "1 2 3\n2 3 1\n3 4 5\n",
        "school/communities.txt": "1 2\n3 4\n",
        "school/communities_coarse.txt": "1 2 3 4\n",
        "firm/edges.txt": "advice 1 2\nadvice 2 3\nlunch 1 3\nlunch 3 4\n",
        "notes/todo.txt": "",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


def test_a_folder_is_a_data_set(folders):
    school, firm = load_dataset(folders / "school"), load_dataset(str(folders / "firm"))
    assert school.graph.adjacency.sum() == 18
    assert school.truth == [{"1", "2"}, {"3", "4"}]
    assert school.coarser_truths == [[{"1", "2", "3", "4"}]]
    assert list(firm.graph) == ["advice", "lunch"]
    assert firm.truth is None
    with pytest.raises(FileError, match=r"no edges\.txt.*such as .*firm"):
        load_dataset(folders)


def test_real_folders():
    lazega = load_dataset(shared("data/multiplex/lazega"))
    sizes = {name: layer.n_edges for name, layer in lazega.graph.items()}
    assert sizes == {"advice": 717, "cowork": 726, "friendship": 399}
    school = load_dataset(shared("data/graphs/primary-school"))
    assert (school.graph.n_edges, school.graph.is_weighted) == (7856, True)
    assert (len(school.truth), len(school.coarser_truths[0])) == (10, 5)


def test_the_command_lists_a_folder(folders, capsys):
    assert main(["datasets", str(folders)]) == 0
    assert capsys.readouterr().out.splitlines() == [
        f"{folders / 'firm'}: 4 nodes, 2 layers, no truth",
        f"{folders / 'school'}: 4 nodes, 3 edges, 2 known communities",
    ]


def test_the_command_lists_every_data_set_with_its_credit(capsys):
    assert main(["datasets"]) == 0
    listed = capsys.readouterr().out
    for name, dataset in commdetect.components("dataset").items():
        assert f"\n{name} " in f"\n{listed}"
        assert dataset.credit in listed
    assert main(["datasets", "lfr"]) == 0
    assert "--mixing" in capsys.readouterr().out
    assert main(["datasets", "karat"]) == 1
    assert "Did you mean 'karate'" in capsys.readouterr().err


@pytest.fixture
def kinds(tmp_path):
    files = {
        "bipartite/votes/edges.txt": "L0 R0\nL0 R1\nL1 R1\n",
        "directed/mail/edges.txt": "1 2\n2 1\n2 3\n",
        "temporal/school/edges.txt": "1 2 20\n1 2 40\n2 3 40\n",
        "points/cloud/points.csv": "0,1,2\n0.5,1,2\n9,9,9.5\n",
        "attributed/papers/edges.txt": "0 1\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    save_npz(tmp_path / "attributed/papers/features.npz", csr_array([[1, 0], [1, 0], [0, 1]]))
    return tmp_path


def test_a_folder_of_each_kind(kinds):
    assert load_dataset(kinds / "bipartite/votes").graph.sides.sum() == 2
    assert load_dataset(kinds / "directed/mail").graph.arcs.nnz == 3
    assert load_dataset(kinds / "directed/mail", edges="plain").graph.arcs is None
    assert load_dataset(kinds / "temporal/school").graph.edges()[2].tolist() == [2, 1]
    assert load_dataset(kinds / "points/cloud").graph.table.shape == (3, 3)
    assert load_dataset(kinds / "attributed/papers").graph["features"].nodes == ["0", "1", "2"]


def test_the_command_finds_folders_of_points(kinds, capsys):
    assert main(["datasets", str(kinds / "points")]) == 0
    assert "cloud: 3 nodes" in capsys.readouterr().out
