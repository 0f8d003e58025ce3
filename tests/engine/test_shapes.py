import numpy as np
import pytest
import skfuzzy

import granular

X = np.concatenate([np.arange(-2, 13, 0.5), np.random.default_rng(0).uniform(-5, 15, 200)])


def degrees(shape, values):
    rules = granular.parse(f"input x\nt = {shape}\noutput y: a\nif x is t then a")
    return rules.degrees(np.array(values, dtype=float)[:, None])[:, 0]


@pytest.mark.parametrize("seed", range(5))
def test_shapes_equal_scikit_fuzzy(seed, either_kernel):
    a, b, c, d = np.sort(np.random.default_rng(seed).choice(21, 4, replace=False) / 2).tolist()
    for shape, expected in {
        f"trapezoid({a}, {b}, {c}, {d})": skfuzzy.trapmf(X, [a, b, c, d]),
        f"trapezoid({a}, {a}, {d}, {d})": skfuzzy.trapmf(X, [a, a, d, d]),
        f"rectangle({a}, {d})": skfuzzy.trapmf(X, [a, a, d, d]),
        f"triangle({a}, {b}, {d})": skfuzzy.trimf(X, [a, b, d]),
        f"rising({a}, {c})": skfuzzy.trapmf(X, [a, c, 99, 99]),
        f"falling({a}, {c})": skfuzzy.trapmf(X, [-99, -99, a, c]),
        f"gaussian({b}, {d - a})": skfuzzy.gaussmf(X, b, d - a),
        f"bell({b}, {d - a}, 2.5)": skfuzzy.gbellmf(X, d - a, 2.5, b),
        f"bell({b}, {d - a}, 1.7)": skfuzzy.gbellmf(X, d - a, 1.7, b),
        f"sigmoid({b}, -1.5)": skfuzzy.sigmf(X, b, -1.5),
        f"s-curve({a}, {c})": skfuzzy.smf(X, a, c),
        f"z-curve({a}, {c})": skfuzzy.zmf(X, a, c),
        f"pi-curve({a}, {b}, {c}, {d})": skfuzzy.pimf(X, a, b, c, d),
        f"two-gaussian({b}, 1, {c}, 2)": skfuzzy.gauss2mf(X, b, 1, c, 2),
        f"sigmoid-difference({a}, 2, {d}, 2)": skfuzzy.dsigmf(X, a, 2, d, 2),
        f"sigmoid-product({a}, 2, {d}, -1)": skfuzzy.psigmf(X, a, 2, d, -1),
        f"points(({a}, 0.2), ({b}, 1), ({d}, 0.5))": skfuzzy.interp_membership(
            np.array([a, b, d]), np.array([0.2, 1, 0.5]), X, zero_outside_x=False
        ),
    }.items():
        np.testing.assert_allclose(degrees(shape, X), expected, atol=1e-14, err_msg=shape)


@pytest.mark.parametrize(
    ("shape", "points"),
    [
        ("trapezoid(5, 8, 10, 10)", {5: 0, 8: 1, 10: 1, 10.000001: 0}),
        ("triangle(3, 3, 3)", {2.999999: 0, 3: 1, 3.000001: 0}),
        ("rising(4, 4)", {3.999999: 0, 4: 1, 1e308: 1, -1e308: 0}),
        ("falling(4, 4)", {4: 1, 4.000001: 0, -1e308: 1}),
        ("rising(40, 50)", {47: 0.7}),
        ("points((1, 0), (1, 1), (2, 1), (2, 0.5))", {0: 0, 1: 1, 2: 1, 3: 0.5}),
        ("gaussian(0, 1)", {0: 1, 1e308: 0, -1e200: 0}),
        ("bell(0, 1, 50)", {0: 1, 1: 0.5, 1e308: 0}),
        ("bell(0, 2, 1)", {0: 1, -2: 0.5, 4: 0.2, 1e308: 0}),
        ("sigmoid(0, 100)", {0: 0.5, 1e308: 1, -1e308: 0}),
    ],
)
def test_edges_and_extremes_are_exact(shape, points, either_kernel):
    assert degrees(shape, list(points)).tolist() == list(points.values())
    assert degrees(shape, [np.nan]).tolist() == [0]


def test_a_ramp_is_rounded_as_a_division_is(either_kernel):
    rng = np.random.default_rng(0)
    all_ones = np.nextafter(2.0, 0)  # the divisor whose reciprocal is hardest to round
    for width in [3.0, 15.0, 0.1, all_ones, *(10 ** rng.uniform(-9, 9, 25)).tolist()]:
        x = np.concatenate([rng.uniform(-1.2, 1.2, 300), np.arange(-12, 13) / 10]) * width
        found = degrees(f"triangle({-float(width)!r}, 0, {float(width)!r})", x)
        assert found.tolist() == np.clip((width - abs(x)) / width, 0, 1).tolist()
        assert not np.signbit(found).any()


def test_the_gaussian_is_right_to_its_last_digits_far_into_the_tail(either_kernel):
    x = np.linspace(0, 37.5, 3001)
    np.testing.assert_allclose(degrees("gaussian(0, 1)", x), np.exp(-0.5 * x * x), rtol=5e-16)
