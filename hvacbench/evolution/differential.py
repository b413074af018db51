"""Differential evolution (Storn & Price 1997) and JADE, its adaptive form (Zhang & Sanderson 2009).

Equation numbers are those of Zhu et al. 2022. The two differ in how they choose donors and step sizes;
`_breed` does mutation, bound repair and crossover for both.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import compiled
from hvacbench.evolution.population import Objective, Optimum, Seed, best_of, checked_box, require_population, scored

SPREAD = 0.1  # Scale of JADE's Cauchy and normal draws.
LEAST_POPULATION = 4  # A parent and three others.
_LEVELS = 2**16  # Crossover draws are 16-bit integers, four to each 64 random bits.


def differential_evolution(
    objective: Objective,
    lower: ArrayLike,
    upper: ArrayLike,
    rng: Seed = 0,
    *,
    population: int = 50,
    generations: int = 100,
    scale_factor: float = 0.5,
    crossover_rate: float = 0.9,
) -> Optimum:
    """Minimise by DE/rand/1/bin. A trial that ties with its parent replaces it (Eq. 10)."""
    require_population(population, LEAST_POPULATION)
    box, rng = checked_box(lower, upper), _generator(rng)
    members = rng.uniform(*box, (population, len(box[0])))
    fitness = scored(objective, members)
    history = [fitness.min()]
    factors, rates = np.full(population, float(scale_factor)), np.full(population, float(crossover_rate))
    donors, sizes = np.empty((4, population), np.int64), np.full(3, population)
    for _ in range(generations):
        pick_others(rng.random((3, population)), sizes, donors[1:])
        donors[0] = donors[1]  # Base and guide coincide, which leaves x_r1 + F (x_r2 - x_r3).
        trials = _trials(members, donors, factors, rates, box, rng)
        scores = scored(objective, trials, fitness)
        winners = (scores <= fitness).nonzero()[0]
        members[winners], fitness[winners] = trials[winners], scores[winners]
        history.append(fitness.min())
    return best_of(members, fitness, history)


def jade(
    objective: Objective,
    lower: ArrayLike,
    upper: ArrayLike,
    rng: Seed = 0,
    *,
    population: int = 50,
    generations: int = 100,
    adaptation_rate: float = 0.1,
    elite_fraction: float = 0.05,
    archive: bool = True,
) -> Optimum:
    """Minimise by JADE. `adaptation_rate` is c and `elite_fraction` is p; the defaults are Zhang & Sanderson's."""
    require_population(population, LEAST_POPULATION)
    box, rng = checked_box(lower, upper), _generator(rng)
    pool = np.empty((2 * population, len(box[0])))  # The population, then the archive of beaten parents.
    members, archived = pool[:population], 0
    members[:] = rng.uniform(*box, members.shape)
    fitness = scored(objective, members)
    history = [fitness.min()]
    elite = max(math.floor(elite_fraction * population + 0.5), 2)
    mean_factor = mean_rate = 0.5
    donors = np.tile(np.arange(population, dtype=np.int64), (4, 1))
    for _ in range(generations):
        draws = rng.random((4, population))
        factors = cauchy_factors(mean_factor, draws[0])
        rates = np.minimum(np.maximum(rng.normal(mean_rate, SPREAD, population), 0), 1)
        donors[1] = fitness.argsort(kind="stable")[(draws[1] * elite).astype(int)]
        pick_others(draws[2:], np.array([population, population + archived]), donors[2:])
        trials = _trials(pool, donors, factors, rates, box, rng)
        scores = scored(objective, trials, fitness)
        winners = (scores < fitness).nonzero()[0]
        if winners.size:
            if archive:
                archived = add_to_archive(pool[population:], archived, members[winners], rng)
            members[winners], fitness[winners] = trials[winners], scores[winners]
            mean_rate += adaptation_rate * (rates[winners].sum() / winners.size - mean_rate)  # Eq. 12
            mean_factor += adaptation_rate * (lehmer_mean(factors[winners]) - mean_factor)  # Eq. 13
        history.append(fitness.min())
    return best_of(members, fitness, history)


def lehmer_mean(factors: FloatArray) -> float:
    """Sum of squares over sum (Eq. 14). It exceeds the plain mean, which offsets the easy success of short steps."""
    return float(factors.dot(factors) / factors.sum())


def cauchy_factors(location: float, draws: FloatArray) -> FloatArray:
    """Cauchy variates, redrawn while not positive and capped at 1, by inverting that distribution at uniform draws."""
    least_angle = math.atan(-location / SPREAD)
    return np.minimum(location + SPREAD * np.tan(math.pi / 2 - draws * (math.pi / 2 - least_angle)), 1)


def add_to_archive(archive: FloatArray, filled: int, beaten: FloatArray, rng: np.random.Generator) -> int:
    """Store beaten parents; past the archive's size, old and new are dropped alike at random. Gives the new count."""
    size, total = len(archive), filled + len(beaten)
    if total <= size:
        archive[filled:total] = beaten
        return total
    kept = rng.random(total).argsort() < size
    arrivals = kept[filled:].nonzero()[0]
    kept[filled:] = False
    archive[(~kept[:size]).nonzero()[0]] = beaten.take(arrivals, axis=0)
    return size


@compiled
def pick_others(draws: FloatArray, sizes: IntArray, picks: IntArray) -> None:
    """For member i, set picks[k, i] uniformly below sizes[k], apart from i and from its earlier picks."""
    for member in range(draws.shape[1]):
        for k in range(draws.shape[0]):
            rank = int(draws[k, member] * (sizes[k] - k - 1))
            pick, previous = rank, -1
            while pick != previous:  # Step over the taken indices.
                previous, pick = pick, rank + (member <= pick)
                for earlier in range(k):
                    pick += picks[earlier, member] <= previous
            picks[k, member] = pick


def _generator(seed: Seed) -> np.random.Generator:
    """NumPy's quickest generator. Crossover takes its raw output, which has 64 bits, unlike that of some others."""
    return np.random.Generator(np.random.SFC64(np.random.default_rng(seed).integers(2**63)))


def _trials(
    pool: FloatArray,
    donors: IntArray,
    factors: FloatArray,
    rates: FloatArray,
    box: tuple[FloatArray, FloatArray],
    rng: np.random.Generator,
) -> FloatArray:
    trials = np.empty((len(factors), pool.shape[1]))
    draws = rng.bit_generator.random_raw((len(trials), pool.shape[1] // 4 + 1)).view(np.uint16)
    _breed(pool, donors, factors, rates, *box, draws, rng.random(len(trials)), trials)
    return trials


@compiled
def _breed(
    pool: FloatArray,
    donors: IntArray,
    factors: FloatArray,
    rates: FloatArray,
    lower: FloatArray,
    upper: FloatArray,
    draws: IntArray,
    forced: FloatArray,
    trials: FloatArray,
) -> None:
    """Cross each parent with base + F (guide - base) + F (plus - minus), where `donors` holds those four (Eq. 11)."""
    for i in range(trials.shape[0]):
        base, guide, plus, minus = pool[donors[0, i]], pool[donors[1, i]], pool[donors[2, i]], pool[donors[3, i]]
        factor, level, always = factors[i], np.int32(rates[i] * _LEVELS), int(forced[i] * trials.shape[1])
        for j in range(trials.shape[1]):
            parent, low, high = pool[i, j], lower[j], upper[j]
            mutant = base[j] + factor * (guide[j] - base[j] + plus[j] - minus[j])
            mutant = (low + parent) / 2 if mutant < low else mutant
            mutant = (high + parent) / 2 if mutant > high else mutant
            trials[i, j] = mutant if (draws[i, j] < level) | (j == always) else parent
