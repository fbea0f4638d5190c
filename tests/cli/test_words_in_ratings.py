import numpy as np
import pandas as pd
import pytest

import commdetect
from commdetect.cli import main


@pytest.fixture
def network(tmp_path, capsys):
    """Run the command on ratings in which one person refused the first item."""
    ratings = commdetect.load_dataset("questionnaire").ratings.iloc[:200, :4].astype(object)
    ratings.columns = list("abcd")
    ratings.iloc[2, 0] = "refused"
    ratings.to_csv(tmp_path / "ratings.csv", index=False)
    return lambda *flags: (
        main(["network", str(tmp_path / "ratings.csv"), *flags]),
        "".join(capsys.readouterr()),
    )


def test_the_error_names_the_line_and_a_flag_that_settles_it(network):
    status, said = network()
    assert status == 1
    assert "line 4" in said
    assert "--missing-codes refused" in said
    status, said = network("--missing-codes", "99,refused")
    assert status == 0
    assert "Used 199 of 200 people" in said


@pytest.mark.parametrize("flags", [("--exclude", "a"), ("--items", "b,c,d")])
def test_a_column_that_is_left_out_may_hold_words(flags, network):
    status, said = network(*flags)
    assert status == 0
    assert "All 200 people" in said


@pytest.mark.parametrize("scale", [["None", "Mild", "Severe"], ["None", "1", "2"]])
def test_none_on_a_scale_is_never_taken_for_a_gap(scale, tmp_path, capsys):
    path = tmp_path / "words.csv"
    ratings = commdetect.load_dataset("questionnaire").ratings.iloc[:200, :4]
    ratings.apply(lambda item: pd.cut(item, 3, labels=scale)).to_csv(path, index=False)
    with pytest.raises(commdetect.GraphError, match="keep_default_na=False"):
        commdetect.partial_correlation_network(pd.read_csv(path), scale=scale)
    table = pd.read_csv(path, keep_default_na=False)
    assert commdetect.partial_correlation_network(table, scale=scale).graph["n"] == 200
    assert main(["network", str(path), "--scale", ",".join(scale)]) == 0
    assert "All 200 people" in capsys.readouterr().out


def test_the_advice_for_a_network_emptied_by_skipped_items_keeps_everyone(tmp_path, capsys):
    ratings = commdetect.load_dataset("questionnaire").ratings
    skips = np.eye(ratings.shape[1], dtype=bool)[np.arange(len(ratings)) % ratings.shape[1]]
    skips[: 2 * ratings.shape[1]] = False
    ratings.mask(skips).to_csv(tmp_path / "gaps.csv", index=False)
    assert main(["network", str(tmp_path / "gaps.csv")]) == 1
    assert "--missing pairwise" in capsys.readouterr().err
    assert main(["network", str(tmp_path / "gaps.csv"), "--missing", "pairwise"]) == 0
