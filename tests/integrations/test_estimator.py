import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from commdetect import CommunityClustering

POINTS, TRUTH = make_blobs(400, 10, centers=4, random_state=0)


def test_it_passes_scikit_learns_checks():
    check_estimator(CommunityClustering(), on_skip=None)


def test_it_fits_and_predicts_in_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), PCA(5), CommunityClustering())
    found = np.append(pipeline.fit_predict(POINTS[:300]), pipeline.predict(POINTS[300:]))
    assert adjusted_rand_score(TRUTH, found) == 1
    model = pipeline[-1]
    assert model.n_clusters_ == len(model.result_.partition) == 4
    assert (model.memberships_.argmax(axis=1) == model.labels_).all()
    assert (
        model.predict_memberships(pipeline[:-1].transform(POINTS[300:])).argmax(axis=1)
        == found[300:]
    ).all()


def test_its_options_reach_the_result():
    model = CommunityClustering(2, n_neighbors=7, metric="cosine", random_state=3).fit(POINTS)
    [view] = model.result_.data.views
    assert (model.n_clusters_, view.n_neighbors, view.metric) == (2, 7, "cosine")
    assert model.result_.seed == 3


def test_a_frame_may_have_categories_and_any_index():
    frame = (
        pd.DataFrame(POINTS, index=TRUTH).add_prefix("x").assign(kind=np.array(list("abcd"))[TRUTH])
    )
    model = CommunityClustering().fit(frame)
    assert adjusted_rand_score(TRUTH, model.labels_) == 1
    assert model.predict(frame[:2]).tolist() == model.labels_[:2].tolist()
