"""The genetic algorithm of Lu et al. 2022: real-valued operators on genes that are rounded to a binary grid."""

import numpy as np
from numpy.typing import ArrayLike

from hvacbench.arrays import FloatArray
from hvacbench.evolution.population import Objective, Optimum, Seed, best_of, checked_box, require_population, scored


def genetic_algorithm(
    objective: Objective,
    lower: ArrayLike,
    upper: ArrayLike,
    rng: Seed = 0,
    *,
    population: int = 50,
    generations: int = 100,
    crossover_rate: float = 0.9,
    mutation_rate: float = 0.8,
    mutation_shape: float = 2.0,
    gene_bits: int = 10,
) -> Optimum:
    """Minimise by roulette, arithmetic crossover and non-uniform mutation, always keeping the best so far.

    Both rates are per individual, and each operator changes one gene.
    """
    require_population(population, 2)
    (low, high), rng = checked_box(lower, upper), np.random.default_rng(rng)
    steps = 2**gene_bits - 1

    def decoded(genes: FloatArray) -> FloatArray:
        return np.minimum(low + genes * ((high - low) / steps), high)

    genes = rng.integers(0, steps + 1, (population, len(low))).astype(float)
    fitness = scored(objective, decoded(genes))
    history = [fitness.min()]
    for generation in range(generations):
        children = genes[rng.choice(population, population, p=roulette_shares(fitness))]
        cross(children, crossover_rate, rng)
        mutate(children, steps, mutation_rate, generation / generations, mutation_shape, rng)
        children = children.round()
        scores = scored(objective, decoded(children))
        best, worst = fitness.argmin(), scores.argmax()
        children[worst], scores[worst] = genes[best], fitness[best]
        genes, fitness = children, scores
        history.append(fitness.min())
    return best_of(decoded(genes), fitness, history)


def roulette_shares(errors: FloatArray) -> FloatArray:
    """Chances in proportion to 1 / error. Where the best error is zero or negative, errors count from just below it."""
    finite = np.isfinite(errors)
    best = errors.min()
    if not np.isfinite(best) or errors[finite].max() == best:
        shares = (errors == best).astype(float)
    elif best > 0:
        shares = best / errors
    else:
        margin = (errors[finite] - best).mean()
        shares = margin / (errors - best + margin)
    return shares / shares.sum()


def cross(genes: FloatArray, rate: float, rng: np.random.Generator) -> None:
    """Blend one gene of each pair of neighbours, in place: a' = (1 - c) a + c b and b' = (1 - c) b + c a."""
    first = 2 * np.flatnonzero(rng.random(len(genes) // 2) < rate)
    place = rng.integers(0, genes.shape[1], len(first))
    shift = rng.random(len(first)) * (genes[first + 1, place] - genes[first, place])
    genes[first, place] += shift
    genes[first + 1, place] -= shift


def mutate(genes: FloatArray, top: int, rate: float, progress: float, shape: float, rng: np.random.Generator) -> None:
    """Move one gene toward 0 or `top`, in place, by the share (r (1 - progress)) ** shape of the way."""
    chosen = np.flatnonzero(rng.random(len(genes)) < rate)
    place = rng.integers(0, genes.shape[1], len(chosen))
    coin, reach = rng.random((2, len(chosen)))
    genes[chosen, place] += (top * (coin < 0.5) - genes[chosen, place]) * (reach * (1 - progress)) ** shape
