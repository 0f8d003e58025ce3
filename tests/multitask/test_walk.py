import numpy as np
import pytest
from scipy.spatial.distance import cdist

from granular.multitask import walk
from granular.multitask.neighbours import Neighbours
from granular.multitask.walk import GaussianWalk, MutualWalk


def cloud(rows, features=3):
    return np.random.default_rng(0).normal(size=(rows, features))


def dense_gaussian_step(rows):
    distances = cdist(rows, rows)
    sigma = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True) / 3
    affinity = np.exp(-0.5 * distances**2 / sigma**2)
    return affinity / affinity.sum(axis=1, keepdims=True)


def dense_mutual_step(rows, count):
    near = cdist(rows, rows).argsort(axis=1).argsort(axis=1) <= count
    mutual = near & near.T
    return (np.eye(len(rows)) + mutual / mutual.sum(axis=1, keepdims=True)) / 2


@pytest.mark.parametrize("features", [3, 30])
def test_neighbours_match_a_full_sort(features):
    rows, asked = cloud(200, features), np.array([5, 199, 5, 0])
    expected = cdist(rows, rows).argsort(axis=1)[:, 1:8]
    neighbours = Neighbours(rows, 7)
    assert (neighbours.of(asked) == expected[asked]).all()
    assert (neighbours.of(np.arange(200)) == expected).all()


def test_a_large_scan_keeps_to_cells_and_finds_most_true_neighbours(monkeypatch):
    rows = cloud(1000, 3) @ cloud(3, 30)
    scanned, scan = [], Neighbours._scan
    monkeypatch.setattr(Neighbours, "_scan", lambda *a: scanned.append(len(a[1])) or scan(*a))
    nearest = Neighbours(rows, 7, most_scanned=300).of(np.arange(1000))
    assert scanned == [250] * 4
    expected = cdist(rows, rows).argsort(axis=1)[:, 1:8]
    assert (nearest[:, :, None] == expected[:, None]).any(axis=2).mean() > 0.85
    assert (Neighbours(rows, 7, most_scanned=300).of(np.array([9, 3])) == nearest[[9, 3]]).all()


def test_a_point_is_not_its_own_neighbour_among_ties():
    nearest = Neighbours(np.zeros((20, 2)), 3).of(np.arange(20))
    assert (nearest != np.arange(20)[:, None]).all()


@pytest.mark.parametrize("small_graph", [0, 2000])
@pytest.mark.parametrize("steps", [0, 1, 2, 100])
@pytest.mark.parametrize("kind", ["gaussian", "mutual"])
def test_sparse_walk_equals_the_dense_power(kind, steps, small_graph, monkeypatch):
    monkeypatch.setattr(walk, "SMALL_GRAPH", small_graph)
    rows, copies, starts = cloud(80), np.ones(80, int), np.array([3, 3, 40, 79])
    if kind == "gaussian":
        ours, step = GaussianWalk(rows, copies, 80, steps), dense_gaussian_step(rows)
    else:
        ours, step = MutualWalk(rows, copies, 7, steps), dense_mutual_step(rows, 7)
    power = np.linalg.matrix_power(step, steps)
    assert ours.neighbourhoods(starts).toarray() == pytest.approx(power[starts], abs=1e-5)
    assert ours.average(rows) == pytest.approx(power @ rows, abs=1e-5)


def test_merged_duplicates_walk_as_the_separate_rows_would():
    rows, copies = cloud(20), np.arange(20) % 3 + 1
    point = np.repeat(np.arange(20), copies)
    power = np.linalg.matrix_power(dense_gaussian_step(rows[point]), 50)
    ours = GaussianWalk(rows, copies, 20, 50).average(rows)
    assert ours[point] == pytest.approx(power @ rows[point], abs=1e-5)


def test_one_step_searches_only_around_its_starts(monkeypatch):
    searched, search = [], Neighbours._search

    def counting(self, wanted):
        searched.append(wanted.sum())
        return search(self, wanted)

    monkeypatch.setattr(Neighbours, "_search", counting)
    MutualWalk(cloud(5000), np.ones(5000, int), 7, 1).neighbourhoods(np.arange(10))
    assert 10 < sum(searched) <= 80
