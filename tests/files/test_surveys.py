"""What a survey program exports beside the ratings is no item."""

import numpy as np
import pandas as pd
import pytest

from commdetect import read_table
from commdetect.ratings.columns import item_columns

RNG = np.random.default_rng(0)
RATINGS = pd.DataFrame(RNG.integers(1, 6, (60, 4)), columns=["Q1", "Q2", "Q3", "Q4"])


def items(table):
    return item_columns(table, None, None, chosen=False)[0].columns.tolist()


@pytest.mark.parametrize(
    "answers", [["1", "2", "1,2"], ["1", "3", "1,3", "2,3", ""], ["1", "2", "4", "2,1", "1,2,4"]]
)
@pytest.mark.parametrize("read", [read_table, pd.read_csv])
def test_several_choices_are_no_decimal_number(answers, read, write):
    table = RATINGS.assign(Q5=np.resize(answers, 60))
    assert items(read(write(table.to_csv(index=False)))) == list(RATINGS)


@pytest.mark.parametrize(
    ("answers", "options"),
    [([1, 1.5, 4.5, 5], {}), ([1, 2, 1.2, 2.1], {}), ([1, 2, 1.2], {"decimal": ","})],
)
def test_decimal_commas_are_no_choices(answers, options, write):
    table = RATINGS.assign(Q5=[f"{x:g}".replace(".", ",") for x in np.resize(answers, 60)])
    read = read_table(write(table.to_csv(index=False, sep=";")), **options)
    assert set(read["Q5"]) == set(answers)


@pytest.mark.parametrize("numbered", [False, True])
def test_the_records_in_a_legacy_export_of_qualtrics(numbered, write):
    records = pd.DataFrame({"ResponseID": [f"R_{n}" for n in range(60)]})
    records[["Status", "Finished"]] = RNG.integers(2, size=(60, 2))
    table = records.join(RATINGS).assign(LocationAccuracy=RNG.choice([-1, 1], 60))
    table["Timing-Click Count"] = RNG.integers(1, 6, 60)
    first = ["V1", "V7", "V10"] if numbered else list(records)
    top = ",".join([*first, *RATINGS, "LocationAccuracy", "Q5_4"])
    assert items(read_table(write(f"{top}\n{table.to_csv(index=False)}"))) == list(RATINGS)
