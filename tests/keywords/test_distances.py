import numpy as np
import pytest
from scipy.optimize import linprog

from benchmarks.keywords_plain import plain_sums
from embedflow.keywords.kdr import Measure, kdr_sums
from embedflow.keywords.rwmd_kernel import relaxed_sums
from embedflow.numerics import unit_rows
from embedflow.text.ragged import Ragged, offsets_of

BOTH_FORMS = pytest.mark.parametrize("sums", [kdr_sums, relaxed_sums])
EAST, NORTH, WEST = range(3)
COMPASS = np.array([[1, 0], [0, 1], [-1, 0]], np.float32)


def ragged(rows):
    values = np.array([value for row in rows for value in row], np.int32)
    return Ragged.from_lengths(values, np.array([len(row) for row in rows], np.int64))


def run(sums, unit, lists, documents, **measure):
    keywords = ragged([keyword for own in lists for keyword in own])
    offsets = offsets_of(np.array([len(own) for own in lists]))
    return sums(unit, keywords, offsets, ragged(documents), Measure(**measure))[:, :2]


def random_case(n_lists, dimensions=37):
    rng = np.random.default_rng(dimensions)
    unit = unit_rows(rng.normal(size=(60, dimensions)) + 0.5)

    def words(most):
        return rng.integers(60, size=rng.integers(1, most + 1)).tolist()

    lists = [[words(4) for _ in range(rng.integers(2, 8))] for _ in range(n_lists)]
    return unit, lists, [words(40) for _ in lists]


@BOTH_FORMS
@pytest.mark.parametrize(
    ("measure", "expected"),
    [
        # {east} to {north, west} is √2 and the way back (√2 + 2) / 2. The document is 3/4 east and
        # 1/4 north: the first keyword is 0 to it and √2/4 from it, the second √2/2 and 3√2/4.
        ({}, (2**0.5 / 2 + 1, 2**0.5)),
        ({"side": "keyword"}, (0.75 * 2**0.5 + 0.5, 2**0.5 / 2)),
        ({"side": "document"}, (0.75 * 2**0.5 + 0.5, 2**0.5)),
        ({"cost": "cosine"}, (1.5, 1.0)),
    ],
)
def test_hand_worked(sums, measure, expected):
    found = run(sums, COMPASS, [[[EAST], [NORTH, WEST]]], [[EAST, EAST, NORTH, EAST]], **measure)
    assert found[0] == pytest.approx(expected)


@BOTH_FORMS
@pytest.mark.parametrize("cost", ["euclidean", "cosine"])
@pytest.mark.parametrize("side", ["both", "keyword", "document"])
@pytest.mark.parametrize("dimensions", [3, 300])
def test_equal_to_the_plain_form(sums, cost, side, dimensions):
    unit, lists, documents = random_case(30, dimensions)
    expected = [plain_sums(unit, *case, cost, side) for case in zip(lists, documents, strict=True)]
    found = run(sums, unit, lists, documents, cost=cost, side=side)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@BOTH_FORMS
def test_identical_words_are_at_exactly_zero(sums):
    unit, _, _ = random_case(1, 300)
    assert run(sums, unit, [[[4, 9], [9, 4]]], [[9, 4, 4]]).tolist() == [[0, 0]]


@BOTH_FORMS
def test_lists_that_cannot_be_scored_leave_their_neighbours_alone(sums):
    lists = [[], [[EAST]], [[EAST], [WEST]], [[EAST], [WEST]]]
    found = run(sums, COMPASS, lists, [[NORTH], [NORTH], [], [EAST]])
    assert found.tolist() == [[0, 0], [0, 0], [0, 0], [2, 2]]


@pytest.mark.parametrize("cost", ["euclidean", "cosine"])
@pytest.mark.needs("pyemd")
def test_exact_distance_bounds_the_relaxed_one(cost):
    case = random_case(15)
    exact = run(kdr_sums, *case, distance="wmd", cost=cost)
    relaxed = run(relaxed_sums, *case, cost=cost)
    assert (relaxed <= exact + 1e-5).all()
    assert (relaxed < exact - 1e-3).any()


@pytest.mark.needs("pyemd")
def test_exact_distance_is_the_optimum_under_a_cost_that_is_no_metric():
    # Shifting both words one step is cheaper than leaving the shared one in place.
    angles = np.radians([0, 30, 60])
    unit = np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)
    costs = 1 - unit[[0, 1]] @ unit[[1, 2]].T
    margins = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1]]
    optimum = linprog(costs.ravel(), A_eq=margins, b_eq=[0.5] * 4).fun
    found = run(kdr_sums, unit, [[[0, 1], [1, 2]]], [[0]], distance="wmd", cost="cosine")
    assert found[0, 0] == pytest.approx(optimum, abs=1e-6)
    assert optimum < costs[0, 1] / 2
