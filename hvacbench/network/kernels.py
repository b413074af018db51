"""The compiled inner loops, in float32. Each works on blocks of rows, one row to each element of a SIMD vector.

`x` has shape (blocks, inputs + 1, BLOCK), its last input being the biases' constant 1. `y` and `row_weights` have
shape (blocks, BLOCK), and padding has weight 0. `units` is scratch space of shape (hidden, BLOCK).
A weight vector is ordered as `Layout` says; it has a linear path if it is long enough to hold one.
"""

from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.common import REGISTER, compiled, filled, fma, inlined, load, store, tanh, total

BLOCK = 64
HALF = BLOCK // 2
CHUNK = 8  # Blocks whose derivatives are held at once.
TILE = 4, 3  # Twelve sums of products, and their four factors, fill the sixteen registers of AVX2.
HELD = 12  # Lines of one factor that stay in the cache while all of the other pass.
UNITS = 8  # Per-sample descent has one row at a time, so its vectors run across hidden units.


@inlined
def _activated(sums: Any, sigmoid: bool) -> Any:
    return fma(tanh(sums * 0.5), 0.5, 0.5) if sigmoid else tanh(sums)


@inlined
def _slope(output: Any, sigmoid: bool) -> Any:
    return (output if sigmoid else output + 1.0) * (1.0 - output)


@inlined
def _errors(x: FloatArray, y: FloatArray, block: int, w: FloatArray, sigmoid: bool, units: FloatArray) -> Any:
    """Prediction minus target for one block. Leaves the hidden units' outputs in `units`."""
    hidden, terms = units.shape[0], x.shape[1]
    for j in range(0, hidden - 1, 2):  # Two units share each load of x, which keeps the multipliers fed.
        for half in range(0, BLOCK, HALF):
            first = filled(w[np.uint64((j + 1) * terms - 1)], HALF)
            second = filled(w[np.uint64((j + 2) * terms - 1)], HALF)
            for i in range(terms - 1):
                column = load(x, (block, i, half), HALF)
                first = fma(w[np.uint64(j * terms + i)], column, first)
                second = fma(w[np.uint64((j + 1) * terms + i)], column, second)
            store(units, (j, half), first)
            store(units, (j + 1, half), second)
    if hidden % 2:
        last = filled(0.0, BLOCK)
        for i in range(terms):
            last = fma(w[np.uint64((hidden - 1) * terms + i)], load(x, (block, i, 0), BLOCK), last)
        store(units, (hidden - 1, 0), last)
    output, skip = hidden * terms, hidden * terms + hidden + 1
    errors = w[output + hidden] - load(y, (block, 0), BLOCK)
    for j in range(hidden):
        for half in range(0, BLOCK, HALF):
            store(units, (j, half), _activated(load(units, (j, half), HALF), sigmoid))
    for j in range(hidden):
        errors = fma(w[np.uint64(output + j)], load(units, (j, 0), BLOCK), errors)
    for i in range(w.shape[0] - skip):
        errors = fma(w[np.uint64(skip + i)], load(x, (block, i, 0), BLOCK), errors)
    return errors


@compiled
def add_losses(
    x: FloatArray,
    y: FloatArray,
    row_weights: FloatArray,
    vectors: FloatArray,
    sigmoid: bool,
    absolute: bool,
    ceilings: FloatArray,
    units: FloatArray,
    losses: FloatArray,
) -> None:
    """Each vector's weighted sum of squared or absolute errors, cut short once it has passed that vector's ceiling."""
    for block in range(x.shape[0]):
        for k in range(vectors.shape[0]):
            if not losses[k] > ceilings[k]:
                errors = _errors(x, y, block, vectors[k], sigmoid, units)
                sizes = abs(errors) if absolute else errors * errors
                losses[k] += total(sizes * load(row_weights, (block, 0), BLOCK))


@inlined
def _derivatives(
    x: FloatArray,
    y: FloatArray,
    roots: FloatArray,
    w: FloatArray,
    sigmoid: bool,
    units: FloatArray,
    jacobian: FloatArray,
    slope_pairs: FloatArray,
    input_pairs: FloatArray,
) -> None:
    """Fill, with a column per row of data: the transposed Jacobian followed by the errors, all scaled by the `roots` of
    the row weights; the product of each pair of hidden units' slopes; and that of each pair of inputs."""
    hidden, terms = units.shape[0], x.shape[1]
    output, skip = hidden * terms, hidden * terms + hidden + 1
    for block in range(x.shape[0]):
        at, root = block * BLOCK, load(roots, (block, 0), BLOCK)
        store(jacobian, (w.shape[0], at), root * _errors(x, y, block, w, sigmoid, units))
        store(jacobian, (output + hidden, at), root)
        for i in range(w.shape[0] - skip):
            store(jacobian, (skip + i, at), root * load(x, (block, i, 0), BLOCK))
        for j in range(hidden):
            unit = load(units, (j, 0), BLOCK)
            store(jacobian, (output + j, at), root * unit)
            slope = _slope(unit, sigmoid) * root * w[output + j]
            store(units, (j, 0), slope)
            for i in range(terms):
                store(jacobian, (j * terms + i, at), slope * load(x, (block, i, 0), BLOCK))
            for k in range(j + 1):
                store(slope_pairs, (j * (j + 1) // 2 + k, at), slope * load(units, (k, 0), BLOCK))
        for i in range(terms):
            column = load(x, (block, i, 0), BLOCK)
            for k in range(i + 1):
                store(input_pairs, (i * (i + 1) // 2 + k, at), column * load(x, (block, k, 0), BLOCK))


@inlined
def _with_products(sums: Any, a: Any, b: Any) -> Any:
    return fma(a, b[0], sums[0]), fma(a, b[1], sums[1]), fma(a, b[2], sums[2])


@inlined
def _add_totals(row: FloatArray, at: int, sums: Any) -> None:
    row[np.uint64(at)] += total(sums[0])
    row[np.uint64(at + 1)] += total(sums[1])
    row[np.uint64(at + 2)] += total(sums[2])


@inlined
def _add_tile(a: FloatArray, b: FloatArray, i: int, j: int, columns: int, sums: FloatArray) -> None:
    zero = filled(0.0, REGISTER)
    first = second = third = fourth = zero, zero, zero
    for at in range(0, columns, REGISTER):
        shared = load(b, (j, at), REGISTER), load(b, (j + 1, at), REGISTER), load(b, (j + 2, at), REGISTER)
        first = _with_products(first, load(a, (i, at), REGISTER), shared)
        second = _with_products(second, load(a, (i + 1, at), REGISTER), shared)
        third = _with_products(third, load(a, (i + 2, at), REGISTER), shared)
        fourth = _with_products(fourth, load(a, (i + 3, at), REGISTER), shared)
    _add_totals(sums[i], j, first)
    _add_totals(sums[i + 1], j, second)
    _add_totals(sums[i + 2], j, third)
    _add_totals(sums[i + 3], j, fourth)


@inlined
def _add_products(a: FloatArray, b: FloatArray, columns: int, sums: FloatArray) -> None:
    """sums += a @ b.T over the first `columns`, a TILE at a time.

    At these sizes BLAS spends much of its time on rearranging the factors, which was a seventh of a whole run.
    """
    for top in range(0, len(sums), HELD):
        for j in range(0, sums.shape[1], TILE[1]):
            for i in range(top, min(top + HELD, len(sums)), TILE[0]):
                _add_tile(a, b, i, j, columns, sums)


@compiled
def add_derivative_products(
    x: FloatArray,
    y: FloatArray,
    roots: FloatArray,
    w: FloatArray,
    sigmoid: bool,
    units: FloatArray,
    jacobian: FloatArray,
    slope_pairs: FloatArray,
    input_pairs: FloatArray,
    paired: FloatArray,
    rest: FloatArray,
) -> None:
    """Add up, over the rows: in `paired`, each pair of inputs times each pair of slopes; and in `rest`, each line of
    the Jacobian times each that follows those of the hidden layer's weights. The three before them are scratch."""
    for first in range(0, len(x), CHUNK):
        last = min(first + CHUNK, len(x))
        _derivatives(
            x[first:last], y[first:last], roots[first:last], w, sigmoid, units, jacobian, slope_pairs, input_pairs
        )
        _add_products(input_pairs, slope_pairs, (last - first) * BLOCK, paired)
        _add_products(jacobian, jacobian[len(units) * x.shape[1] :], (last - first) * BLOCK, rest)


@compiled
def descend(
    x: FloatArray,
    y: FloatArray,
    rates: FloatArray,
    orders: IntArray,
    sigmoid: bool,
    layer: FloatArray,
    linear: FloatArray,
    layers: FloatArray,
    linears: FloatArray,
) -> None:
    """One gradient step on half the squared error per row, for each epoch's order of rows (Lu et al. 2022).

    Here `x` is (rows, 1 + inputs) and starts with a column of ones. `layer` has a column per hidden unit, padded to
    a multiple of UNITS, and these rows: bias and input weights; output weights; 1 for a real unit; scratch.
    `linear` is the output bias and any linear path. Both are copied out after each epoch.
    """
    terms, width = x.shape[1], layer.shape[1]
    for epoch in range(orders.shape[0]):
        for step in range(orders.shape[1]):
            row = np.uint64(orders[epoch, step])
            error = -y[row]
            for i in range(linear.shape[0]):
                error += linear[i] * x[row, i]
            for j in range(0, width, UNITS):
                sums = filled(0.0, UNITS)
                for i in range(terms):
                    sums = fma(x[row, i], load(layer, (i, j), UNITS), sums)
                unit = _activated(sums, sigmoid) * load(layer, (terms + 1, j), UNITS)
                store(layer, (terms + 2, j), unit)
                error += total(unit * load(layer, (terms, j), UNITS))
            push = -rates[row] * error
            for i in range(linear.shape[0]):
                linear[i] += push * x[row, i]
            for j in range(0, width, UNITS):
                unit, output = load(layer, (terms + 2, j), UNITS), load(layer, (terms, j), UNITS)
                store(layer, (terms, j), fma(push, unit, output))
                pushes = _slope(unit, sigmoid) * output * push
                for i in range(terms):
                    store(layer, (i, j), fma(x[row, i], pushes, load(layer, (i, j), UNITS)))
        for i in range(terms + 1):
            for j in range(0, width, UNITS):
                store(layers, (epoch, i, j), load(layer, (i, j), UNITS))
        for i in range(linear.shape[0]):
            linears[epoch, i] = linear[i]
