"""Each plot draws the right numbers, checked against formulas written out here."""

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import gammaln

import mlecourse as mle
from mlecourse import plots

HOURS = np.array([3, 5, 7, 18, 43, 85, 91, 98, 100, 130, 230, 487])
X = np.arange(10.0, 22.0)
Y = 1 + 2 * X + np.random.default_rng(1).normal(size=12)
RATE = mle.Exponential(HOURS).fit()
LINE = mle.Linear(Y, {"x": X}).fit()
STUDY = mle.Exponential.simulate({"rate": 2}, n=5, reps=2000, rng=1)

EVERY_PLOT = {
    "loglik": (RATE,),
    "profile": (LINE, "x"),
    "contour": (LINE, "const", "x"),
    "intervals": (STUDY,),
    "sampling": (STUDY,),
    "qq": (HOURS, stats.expon.ppf),
    "frequencies": ([0, 1, 1], {"Poisson": stats.poisson(1).pmf}),
    "residuals": (LINE,),
}


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def drawn(ax, label):
    """Return the x and y of the one line whose label starts like this."""
    [line] = [line for line in ax.lines if line.get_label().startswith(label)]
    return line.get_xydata().T


@pytest.mark.parametrize("name", ["BLUE", "ORANGE", "GREEN", "PURPLE", "GREY", "BLACK"])
def test_line_colours_have_the_contrast_that_text_needs(name):
    rgb = np.array(to_rgb(getattr(plots, name)))
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    assert 1.05 / (linear @ [0.2126, 0.7152, 0.0722] + 0.05) >= 4.5


@pytest.mark.parametrize("name", EVERY_PLOT)
def test_a_plot_is_styled_without_changing_settings_and_takes_an_ax(name):
    plot, arguments = getattr(plots, name), EVERY_PLOT[name]
    with mpl.rc_context({"axes.spines.top": True, "figure.facecolor": "black"}):
        before = dict(mpl.rcParams)
        ax = plot(*arguments)
        assert dict(mpl.rcParams) == before
    assert not ax.spines["top"].get_visible()
    assert ax.figure.get_facecolor() == (1, 1, 1, 1)
    assert ax.get_xlabel() and ax.get_ylabel()
    _, own = plt.subplots()
    assert plot(*arguments, ax=own) is own
    assert own.has_data() and len(plt.get_fignums()) == 2


def test_a_long_legend_stays_inside_the_figure():
    ax = plots.profile(mle.Linear(-1e-7 * Y, {"x": X}).fit(), "x")
    ax.figure.draw_without_rendering()
    assert ax.figure.bbox.contains(*ax.get_legend().get_window_extent().max)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e8])
def test_loglik_draws_the_curve_and_its_maximum_in_any_units(unit):
    hours = HOURS * unit
    ax = plots.loglik(mle.Exponential(hours).fit())
    rate, height = ax.lines[0].get_xydata().T
    assert_allclose(height, 12 * np.log(rate) - rate * hours.sum())
    assert_allclose(drawn(ax, "maximum").ravel(), [1 / hours.mean(), height.max()])
    assert_allclose(height.max() - height[[0, -1]], 6, rtol=0.01)


def test_loglik_holds_the_other_parameters_and_says_so():
    ax = plots.loglik(LINE, "x", values=[2.1, 1.9])
    const, _, sigma2 = LINE.params
    expected = [stats.norm.logpdf(Y, const + b * X, sigma2**0.5).sum() for b in (1.9, 2.1)]
    assert_allclose(ax.lines[0].get_ydata(), expected)
    assert "held" in ax.get_ylabel()


@pytest.mark.filterwarnings("ignore:There is no clustered error")
def test_loglik_needs_no_standard_error_and_takes_a_term_in_either_order():
    data = {"y": Y, "x": X, "early": 1 * (X < 12)}
    fit = mle.Linear("y ~ x + x:early", data).fit(groups=X // 2)
    height = plots.loglik(fit, "early:x").lines[0].get_ydata()
    assert_allclose(fit.loglik - height[[0, -1]], 6)


def test_an_estimate_on_the_boundary_is_drawn_from_the_boundary():
    with pytest.warns(mle.BoundaryWarning):
        fit = mle.Bernoulli([0] * 10).fit()
    ax = plots.profile(fit)
    p, height = ax.lines[0].get_xydata().T
    assert p[0] == 0 and height[-1] < -3
    assert_allclose(height, 10 * np.log1p(-p), atol=1e-12)


def test_profile_shades_the_values_above_the_cut_off():
    def exact(mean):
        return stats.norm.logpdf(Y, mean, np.sqrt(np.mean((Y - mean) ** 2))).sum()

    ax = plots.profile(mle.Normal(Y).fit(), "mean", level=0.9)
    means, heights = ax.lines[0].get_xydata().T
    assert_allclose(heights, [exact(mean) for mean in means])
    cut_off = exact(Y.mean()) - stats.chi2.ppf(0.9, 1) / 2
    assert_allclose(drawn(ax, "cut-off")[1], cut_off)
    [band] = ax.patches
    assert_allclose([exact(band.get_x()), exact(band.get_x() + band.get_width())], cut_off)


def test_a_profile_that_levels_off_is_drawn_past_its_cut_off():
    x = np.array([-1, 0.3, 2.9, -0.2, 0.5, -3, 0.1, 0.4])
    fit = mle.Model(lambda df: stats.t.logpdf(x, df), {"df": 4}, {"df": (0, None)}).fit()
    assert stats.norm.logpdf(x).sum() > fit.loglik - 3
    ax = plots.profile(fit)
    assert (ax.lines[0].get_ydata()[[0, -1]] < drawn(ax, "cut-off")[1]).all()


def test_contour_profiles_out_the_variance_along_a_thin_ridge():
    ax = plots.contour(LINE, "const", "x")
    for level in (50, 95):
        const, slope = drawn(ax, f"{level}%")
        ssr = ((Y - const[:, None] - slope[:, None] * X) ** 2).sum(axis=1)
        statistic = 12 * np.log(ssr / (LINE.residuals**2).sum())
        assert_allclose(statistic, stats.chi2.ppf(level / 100, 2), rtol=0.005)
    assert "profiled out" in ax.get_xlabel()


def test_contour_follows_a_curved_region_to_its_tips():
    def logpdf(shape, scale):
        return (shape - 1) * np.log(HOURS / scale) - HOURS / scale - np.log(scale) - gammaln(shape)

    positive = {"shape": (0, None), "scale": (0, None)}
    fit = mle.Model(logpdf, {"shape": 1, "scale": 50}, positive).fit()
    edge = drawn(plots.contour(fit, "shape", "scale", 0.95), "95%")
    grid = np.array(np.meshgrid(np.linspace(0.1, 2, 150), np.linspace(20, 1000, 300)))
    statistic = 2 * (fit.loglik - logpdf(*grid[..., None]).sum(axis=-1))
    inside = grid[:, statistic < stats.chi2.ppf(0.95, 2)]
    assert_allclose(edge.min(axis=1), inside.min(axis=1), rtol=0.06)
    assert_allclose(edge.max(axis=1), inside.max(axis=1), rtol=0.06)


def test_intervals_marks_exactly_the_misses_by_width_and_marker():
    ax = plots.intervals(STUDY, count=60, level=0.8, method="wald")
    estimate = STUDY.estimates["rate"].to_numpy()[:60]
    half_width = stats.norm.ppf(0.9) * estimate / np.sqrt(5)
    missed = np.abs(estimate - 2) > half_width
    thin, thick = ax.collections
    assert 0 < missed.sum() == len(thick.get_segments()) == 60 - len(thin.get_segments())
    ends = np.column_stack([estimate - half_width, estimate + half_width])
    assert_allclose(np.array(thick.get_segments())[:, :, 1], ends[missed])
    assert_allclose(drawn(ax, f"miss: {missed.sum()}")[0], np.flatnonzero(missed) + 1)
    assert thick.get_linewidth() > thin.get_linewidth()
    assert ax.lines[1].get_marker() != ax.lines[2].get_marker()


def test_intervals_shows_samples_that_have_none():
    study = mle.Bernoulli.simulate({"p": 0.05}, n=20, reps=50, rng=1)
    ax = plots.intervals(study, method="wald")
    assert_allclose(drawn(ax, "no interval")[0], np.flatnonzero(study.estimates["p"] == 0) + 1)


def test_sampling_is_a_density_and_counts_what_is_off_the_scale():
    ax = plots.sampling(STUDY)
    density, edges, _ = ax.patches[0].get_data()
    estimates = STUDY.estimates["rate"]
    beyond = (estimates > edges[-1]).sum()
    assert f" {beyond} off the scale" in ax.get_xlabel()
    assert_allclose(density @ np.diff(edges), 1 - beyond / 2000)
    assert_allclose(drawn(ax, "truth")[0], 2)
    assert_allclose(drawn(ax, "mean")[0], estimates.mean())


def test_sampling_gives_each_value_of_a_discrete_estimate_its_own_bar():
    study = mle.Bernoulli.simulate({"p": 0.5}, n=6, reps=2000, rng=1)
    density, edges, _ = plots.sampling(study).patches[0].get_data()
    assert_allclose(edges, (np.arange(8) - 0.5) / 6)
    assert_allclose(density / 6, study.estimates["p"].value_counts(normalize=True).sort_index())


def test_qq_pairs_the_sorted_sample_with_midpoint_quantiles():
    ax = plots.qq([9, 1, 4, 2], stats.uniform(0, 8).ppf)
    assert_allclose(ax.lines[1].get_xydata(), [[1, 1], [3, 2], [5, 4], [7, 9]])


def test_frequencies_pools_the_tail_of_data_and_model_alike():
    x, pmfs = [0, 0, 0, 1, 2, 2, 3, 5], {"halving": lambda k: 0.5 ** (k + 1)}
    ax = plots.frequencies(x, pmfs)
    assert [bar.get_height() for bar in ax.patches] == [3, 1, 2, 1, 0, 1]
    assert_allclose(drawn(ax, "halving")[1], [4, 2, 1, 0.5, 0.25, 0.125])
    ax = plots.frequencies(x, pmfs, largest=2)
    assert [bar.get_height() for bar in ax.patches] == [3, 1, 4]
    assert_allclose(drawn(ax, "halving")[1], [4, 2, 2])
    assert [label.get_text() for label in ax.get_xticklabels()] == ["0", "1", "2+"]


def test_residuals_are_drawn_against_fitted_values():
    fitted = np.polyval(np.polyfit(X, Y, 1), X)
    assert_allclose(plots.residuals(LINE).lines[1].get_xydata().T, [fitted, Y - fitted])


@pytest.mark.parametrize(
    ("plot", "arguments", "message"),
    [
        (plots.loglik, (LINE,), "Name the parameter.*'const', 'x' and 'sigma2'"),
        (plots.loglik, (LINE, "slope"), "no parameter 'slope'"),
        (plots.loglik, (RATE.model,), r"model\.fit\(\)"),
        (plots.profile, (RATE, "rate", 95), "level=0.95"),
        (plots.contour, (LINE, "x", "x"), "two different"),
        (plots.contour, (LINE, "const", "x", [0.5, 95]), "level=0.95"),
        (plots.intervals, (STUDY, "rate", 0), "count must be"),
        (plots.sampling, (RATE,), "result of simulate"),
        (plots.qq, ([1, np.nan], stats.norm.ppf), "missing"),
        (plots.qq, ([], stats.norm.ppf), "empty"),
        (plots.qq, (HOURS, stats.norm()), "must be a function"),
        (plots.qq, (HOURS, stats.expon.pdf), "never fall"),
        (plots.frequencies, ([0.5, 1],), "a count"),
        (plots.frequencies, ([0, 10**9],), "Pool the tail"),
        (plots.frequencies, ([0, 4], stats.poisson(1).pmf), "a label"),
        (plots.frequencies, ([0, 4], {"cdf": stats.poisson(1).cdf}), "add up"),
        (plots.contour, (LINE.model.fit(groups=np.arange(12) // 2), "const", "x"), "clustered"),
        (plots.residuals, (RATE,), "fitted regression"),
    ],
)
def test_bad_input_is_refused_before_a_figure_is_made(plot, arguments, message):
    with pytest.raises(ValueError, match=message):
        plot(*arguments)
    assert plt.get_fignums() == []


def test_profile_shades_each_piece_of_an_interval():
    x = np.array([-3.4, -3.0, -2.6, 2.6, 3.0, 3.3])
    fit = mle.Model(lambda mu: -np.log1p((x - mu) ** 2), {"mu": 3}).fit()
    with pytest.warns(UserWarning, match="2 pieces"):
        ax = mle.plots.profile(fit)
    spans = [(patch.get_x(), patch.get_x() + patch.get_width()) for patch in ax.patches]
    np.testing.assert_allclose(spans, [(-3.736, -1.336), (1.307, 3.709)], atol=0.01)
