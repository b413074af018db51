"""DE/rand/1/bin by evosax, with the whole run compiled by JAX into one warm float32 program."""

from functools import partial

import jax
import jax.numpy as jnp
from evosax.algorithms import DifferentialEvolution
from kernel_cases import GENERATIONS, POPULATION, SIZES, report, split, timed, weight_count


def mse(x, y, vector):
    """Rows lie along the last axis, which XLA runs several times faster than the other way round."""
    weights, biases, output, bias = split(vector)
    return jnp.mean((output @ jnp.tanh(weights @ x + biases[:, None]) + bias - y) ** 2)


def one_by_one(function):
    return partial(jax.lax.map, function)


def evolution(over_population, x, y):
    size = weight_count(x.shape[1])
    x, y = jnp.asarray(x.T), jnp.asarray(y)
    search = DifferentialEvolution(POPULATION, jnp.zeros(size))
    settings = search.default_params.replace(elitism=False, differential_weight=0.5, crossover_rate=0.9)

    @jax.jit
    def evolve(key, x, y):
        score = over_population(partial(mse, x, y))

        def generation(state, key):
            trials, state = search.ask(key, state, settings)
            trials = jnp.clip(trials, -1, 1)
            return search.tell(key, trials, score(trials), state, settings)[0], None

        keys = jax.random.split(key, GENERATIONS + 1)
        members = jax.random.uniform(keys[0], (POPULATION, size), minval=-1, maxval=1)
        start = search.init(keys[0], members, score(members), settings)
        return jax.lax.scan(generation, start, keys[1:])[0].fitness.min()

    compiled = evolve.lower(jax.random.key(0), x, y).compile()
    return lambda seed: compiled(jax.random.key(seed), x, y)


report("evosax", "jax", evosax=[timed(partial(evolution, way), SIZES) for way in (jax.vmap, one_by_one)])
