from collections import Counter
from functools import partial

import numpy as np
import pytest
from scipy import stats

from hvacbench.common import InputError
from hvacbench.evolution import BatchObjective, differential_evolution, genetic_algorithm, jade
from hvacbench.evolution.differential import add_to_archive, cauchy_factors, lehmer_mean, pick_others
from hvacbench.evolution.genetic import cross, mutate, roulette_shares

every_optimiser = pytest.mark.parametrize("optimiser", [differential_evolution, jade, genetic_algorithm])
BOX = np.full(5, -2.0), np.full(5, 3.0)


def sphere(x):
    return np.sum(x**2, axis=-1)


def step(x):
    return sphere(np.floor(x + 0.5))


def rastrigin(x):
    return np.sum(x**2 - 10 * np.cos(2 * np.pi * x) + 10, axis=-1)


def ackley(x):
    waves = np.mean(np.cos(2 * np.pi * x), axis=-1)
    return 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(x**2, axis=-1))) - np.exp(waves)


def mean_of_runs(optimiser, function, bound, generations):
    objective, box = BatchObjective(lambda x, _: function(x)), (np.full(30, -bound), np.full(30, bound))
    return np.mean([optimiser(objective, *box, s, population=100, generations=generations).fitness for s in range(3)])


# Means in Table IV of Zhang & Sanderson 2009 (30 dimensions, 100 individuals), as others quote them.
@pytest.mark.parametrize(
    ("optimiser", "function", "bound", "generations", "published"),
    [
        (jade, step, 100, 100, 5.6),
        (jade, rastrigin, 5.12, 1000, 1.4e-4),
        (jade, ackley, 32, 500, 3.0e-9),
        (partial(jade, archive=False), ackley, 32, 500, 8.2e-10),
        (differential_evolution, sphere, 100, 1500, 9.8e-14),
    ],
)
def test_published_benchmark_means(optimiser, function, bound, generations, published):
    assert published / 5 < mean_of_runs(optimiser, function, bound, generations) < published * 5


def test_jade_solves_the_sphere():
    assert mean_of_runs(jade, sphere, 100, 1500) < 1e-45  # Published: 1.3e-54, a mean that the worst run sets.


@every_optimiser
def test_result_is_the_best_vector_ever_scored(optimiser):
    seen = []

    def objective(x):
        seen.append(x.copy())
        return sphere(x - 2.9)

    found = optimiser(objective, *BOX, 3, population=12, generations=30)
    assert len(seen) == 12 * 31
    assert found.fitness == sphere(found.vector - 2.9) == sphere(np.array(seen) - 2.9).min() == found.history[-1]
    assert np.min(seen) >= -2 and np.max(seen) <= 3
    assert len(found.history) == 31 and np.all(np.diff(found.history) <= 0) and found.fitness < found.history[0]


@every_optimiser
def test_seeds_repeat_and_differ(optimiser):
    first, again, other = (optimiser(sphere, *BOX, seed, generations=5).vector for seed in (0, 0, 1))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


@every_optimiser
def test_stopping_at_the_ceiling_selects_the_same_individuals(optimiser):
    hasty = BatchObjective(lambda x, ceilings: np.minimum(sphere(x), ceilings * 1.001))
    assert np.array_equal(optimiser(hasty, *BOX, generations=20).vector, optimiser(sphere, *BOX, generations=20).vector)


@every_optimiser
def test_nan_ranks_last_and_flat_fitness_is_survived(optimiser):
    assert optimiser(lambda x: np.nan if x[0] < 1 else sphere(x), *BOX, generations=10).vector[0] >= 1
    for flat, reported in [(0, 0), (7, 7), (-1, -1), (np.nan, np.inf)]:
        assert optimiser(lambda _, flat=flat: flat, *BOX, generations=3).fitness == reported


@every_optimiser
def test_bad_bounds_and_populations_are_refused(optimiser):
    for box in [([0, 0], [1]), ([1], [0]), ([0], [np.inf]), ([], [])]:
        with pytest.raises(InputError, match=r"^bounds"):
            optimiser(sphere, *box)
    with pytest.raises(InputError, match=r"^population"):
        optimiser(sphere, *BOX, population=1)


def test_picks_are_distinct_and_uniform():
    rng, picks, counts = np.random.default_rng(0), np.empty((2, 4), np.int64), Counter()
    for _ in range(2400):
        pick_others(rng.random((2, 4)), np.array([4, 6]), picks)
        counts[tuple(picks[:, 2])] += 1
    assert set(counts) == {(a, b) for a in (0, 1, 3) for b in range(6) if b not in (a, 2)}
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


def test_factors_follow_a_cauchy_that_is_redrawn_until_positive():
    drawn = stats.cauchy(0.3, 0.1).rvs(20_000, random_state=0)
    ours = cauchy_factors(0.3, np.random.default_rng(1).random(20_000))
    assert ours.min() > 0 and stats.ks_2samp(ours, np.minimum(drawn[drawn > 0], 1)).pvalue > 0.01
    assert lehmer_mean(np.array([0.2, 0.6])) == pytest.approx(0.4 / 0.8)


def test_a_full_archive_drops_old_and_new_alike():
    rng, kept = np.random.default_rng(0), Counter()
    for _ in range(900):
        archive = np.array([[0.0], [1], [2], [-1]])
        assert add_to_archive(archive, 3, np.array([[3.0], [4], [5]]), rng) == len(set(archive.flat)) == 4
        kept.update(archive.flat)
    assert sorted(kept) == [0, 1, 2, 3, 4, 5] and all(550 < count < 650 for count in kept.values())


def test_roulette_favours_small_errors():
    assert roulette_shares(np.array([1, 2, 4, np.inf])) == pytest.approx([4 / 7, 2 / 7, 1 / 7, 0])
    for errors in ([0, 1, 2.0], [-5, -1, 3.0]):
        shares = roulette_shares(np.array(errors))
        assert shares.sum() == pytest.approx(1) and shares[0] > shares[1] > shares[2] > 0


def test_crossover_blends_one_gene_of_each_pair():
    genes = np.array([[0.0] * 4, [100] * 4])
    cross(genes, 1, np.random.default_rng(0))
    assert np.count_nonzero(genes[0]) == 1 and genes.sum(axis=0) == pytest.approx(100)


def test_mutation_goes_both_ways_and_fades():
    genes = np.full((4000, 1), 500.0)
    mutate(genes, 1000, 1, 0.5, 2, np.random.default_rng(0))
    moves = (genes - 500) / 500
    assert (moves.min(), np.median(np.abs(moves)), moves.max()) == pytest.approx((-0.25, 0.0625, 0.25), abs=0.005)


def test_genes_lie_on_the_ten_bit_grid():
    steps = (genetic_algorithm(sphere, *BOX, generations=20).vector + 2) / 5 * 1023
    assert steps == pytest.approx(steps.round())
