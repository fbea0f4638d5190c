"""A scikit-learn clusterer."""

from __future__ import annotations

from numbers import Integral
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data

from ..base.rows import ratio, strongest
from ..data.foreign import as_pandas
from ..data.kinds import is_instance
from ..data.neighbours import spacing_of
from ..data.space import Metric
from ..data.views import Features, Views
from ..detection.new_nodes import as_new_views, new_node_rows
from ..detection.pipeline import detect
from ..results.outliers import Fences, outlier_scores

Clusters = tuple[NDArray[np.int64], NDArray[np.float64]]
"""Each row's label, and its memberships."""


class CommunityClustering(ClusterMixin, BaseEstimator):
    """Cluster the rows of a table by the communities of their graph of nearest neighbours.

    Parameters
    ----------
    n_clusters
        The number of clusters. By default it is chosen from the data, and may be 1.
    n_neighbors, metric, scale
        As in :class:`Features`. With "precomputed", ``X`` holds distances to the fitted rows.
    resolution
        The resolution of modularity. By default it is chosen from the data. Unused with
        ``n_clusters``.
    noise
        Whether to give the label -1 to outliers: rows with an outlier score above 0.5.
    min_size
        The fewest rows in a cluster. With ``noise``, the rows of a smaller one are noise. Without,
        they join other clusters, as in :func:`detect`, and ``n_clusters`` must be None.
    random_state
        An integer, a numpy RandomState, or None for numpy's global one.
    n_jobs
        The number of threads; by default all cores.

    Attributes
    ----------
    labels_
        Each row's main cluster, from 0 to ``n_clusters_`` − 1, or -1 for noise.
    memberships_
        A dense array of rows × clusters. Each row sums to 1, or to 0 for noise.
    community_numbers_
        Each cluster's number in ``result_``, which also has the communities that count as noise.
    result_
        The whole :class:`Result`, with its other levels. Row i is node i.

    Examples
    --------
    >>> CommunityClustering().fit_predict([[0, 0], [0, 1], [1, 0], [9, 9], [9, 8], [8, 9]]).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        n_neighbors: int | None = None,
        metric: Metric | None = None,
        scale: bool | None = None,
        resolution: float | None = None,
        noise: bool = False,
        min_size: int | None = None,
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.scale = scale
        self.resolution = resolution
        self.noise = noise
        self.min_size = min_size
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any = None) -> CommunityClustering:
        """Cluster the rows of ``X``, and return the estimator. ``y`` is ignored."""
        if self.min_size is not None:
            check_scalar(self.min_size, "min_size", Integral, min_val=1)
        check_scalar(self.noise, "noise", (bool, np.bool_))
        seed = self.random_state
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        self.result_ = detect(
            self._features(X, reset=True),
            ranks=self.n_clusters,
            resolution=self.resolution,
            min_size=None if self.noise else self.min_size,
            seed=int(seed),
            n_jobs=self.n_jobs,
            progress=False,
        )
        level = self.result_.best
        is_kept = np.ones(len(level.primary), dtype=bool)
        if self.noise:
            is_kept = outlier_scores(self.result_.data, level) <= 0.5
        sizes = np.bincount(level.primary[is_kept], minlength=level.n_communities)
        self.community_numbers_ = np.flatnonzero(
            sizes >= ((self.min_size or 1) if self.noise else 0)
        )
        self.n_clusters_ = len(self.community_numbers_)
        self.labels_, self.memberships_ = self._clusters(level.primary, level.memberships, is_kept)
        return self

    def predict(self, X: Any) -> NDArray[np.int64]:
        """Return the cluster of each row of ``X``, from the nearest fitted rows.

        The label is -1 for noise, and for a row without values.
        """
        return self._placed(X)[0]

    def predict_memberships(self, X: Any) -> NDArray[np.float64]:
        """Return the mean memberships of the fitted rows that are nearest to each row of ``X``."""
        return self._placed(X)[1]

    def _placed(self, X: Any) -> Clusters:
        check_is_fitted(self)
        result, data = self.result_, cast(Views, self.result_.data)
        features = self._features(X, reset=False)
        new = new_node_rows(cast(Views, as_new_views(features, data, result.options)), data)
        memberships = result.predict(new).memberships
        main, [table] = strongest(memberships), data.views
        if not self.noise or len(table.neighbours.points) < 2:
            return self._clusters(main, memberships, main >= 0)
        spacing, twins = spacing_of(table, new.views[0].matrix)
        is_kept = (main >= 0) & (Fences.of(table, data, result.best).scores(spacing, main) <= 0.5)
        labels, shares = self._clusters(main, memberships, is_kept)
        # A fitted row would count itself as a neighbour, so it gets the answer that it had.
        is_fitted = (main >= 0) & (twins >= 0)
        rows = table.neighbours.firsts[twins[is_fitted]]
        labels[is_fitted], shares[is_fitted] = self.labels_[rows], self.memberships_[rows]
        return labels, shares

    def _clusters(
        self, main: NDArray[np.int32], memberships: csr_array, is_kept: NDArray[np.bool_]
    ) -> Clusters:
        """Return labels and memberships by the clusters' numbers, with noise taken out."""
        numbers = np.full(memberships.shape[1], -1, dtype=np.int64)
        numbers[self.community_numbers_] = np.arange(self.n_clusters_)
        labels = np.where(is_kept, numbers[main], -1)
        kept = memberships[:, self.community_numbers_].toarray() * (labels >= 0)[:, None]
        return labels, ratio(kept, kept.sum(axis=1, keepdims=True))

    def _features(self, X: Any, reset: bool) -> Features:
        X = as_pandas(X)
        has_categories = is_instance(X, "pandas", "DataFrame") and any(
            kind.kind not in "biufc" for kind in X.dtypes
        )
        checks = {"accept_sparse": "csr", "ensure_all_finite": "allow-nan"}
        X = validate_data(self, X, reset=reset, skip_check_array=has_categories, **checks)
        return Features(X, range(X.shape[0]), None, self.n_neighbors, self.metric, self.scale)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        if self.metric == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
            tags.input_tags.sparse = tags.input_tags.allow_nan = False
        return tags
