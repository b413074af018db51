"""The compiled inner loops, in float32. Each works on blocks of rows, one row to a lane.

`x` has shape (blocks, inputs, BLOCK); `y` and `row_weights` have (blocks, BLOCK), and padding has weight 0.
A weight vector is ordered as `Layout` says; it has a linear path if it is long enough to hold one.
"""

from typing import Any

import numpy as np

from hvacbench.arrays import FloatArray, IntArray
from hvacbench.compiled import compiled, inlined
from hvacbench.network.lanes import filled, fma, load, store, tanh, total

BLOCK = 64
UNITS = 8  # Per-sample descent has one row at a time, so its lanes are hidden units.


@inlined
def _activated(sums: Any, sigmoid: bool) -> Any:
    return fma(tanh(sums * 0.5), 0.5, 0.5) if sigmoid else tanh(sums)


@inlined
def _slope(output: Any, sigmoid: bool) -> Any:
    return (output if sigmoid else output + 1.0) * (1.0 - output)


@inlined
def _affine(x: FloatArray, block: int, w: FloatArray, first: int, count: int, bias: float) -> Any:
    sums = filled(bias, BLOCK)
    for i in range(count):
        sums = fma(w[np.uint64(first + i)], load(x, (block, i, 0), BLOCK), sums)
    return sums


@inlined
def _errors(x: FloatArray, y: FloatArray, block: int, w: FloatArray, hidden: int, sigmoid: bool, units: Any) -> Any:
    """Prediction minus target for one block. Leaves the hidden units' outputs in `units`."""
    inputs = x.shape[1]
    output = hidden * (inputs + 1)
    for j in range(hidden):
        first = j * (inputs + 1)
        store(units, (j, 0), _affine(x, block, w, first, inputs, w[np.uint64(first + inputs)]))
    for j in range(hidden):
        store(units, (j, 0), _activated(load(units, (j, 0), BLOCK), sigmoid))
    sums = _affine(x, block, w, output + hidden + 1, w.shape[0] - output - hidden - 1, w[output + hidden])
    for j in range(hidden):
        sums = fma(w[np.uint64(output + j)], load(units, (j, 0), BLOCK), sums)
    return sums - load(y, (block, 0), BLOCK)


@compiled
def mean_losses(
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
    for k in range(vectors.shape[0]):
        w, loss = vectors[k], 0.0
        for block in range(x.shape[0]):
            errors = _errors(x, y, block, w, units.shape[0], sigmoid, units)
            loss += total((abs(errors) if absolute else errors * errors) * load(row_weights, (block, 0), BLOCK))
            if loss > ceilings[k]:
                break
        losses[k] = loss


@compiled
def jacobian(
    x: FloatArray, y: FloatArray, roots: FloatArray, w: FloatArray, sigmoid: bool, units: FloatArray, out: FloatArray
) -> None:
    hidden, inputs = units.shape[0], x.shape[1]
    output = hidden * (inputs + 1)
    for block in range(x.shape[0]):
        at = block * BLOCK
        root = load(roots, (block, 0), BLOCK)
        store(out, (w.shape[0], at), root * _errors(x, y, block, w, hidden, sigmoid, units))
        for j in range(hidden):
            unit = load(units, (j, 0), BLOCK)
            store(out, (output + j, at), root * unit)
            slope = _slope(unit, sigmoid) * root * w[output + j]
            for i in range(inputs):
                store(out, (j * (inputs + 1) + i, at), slope * load(x, (block, i, 0), BLOCK))
            store(out, (j * (inputs + 1) + inputs, at), slope)
        store(out, (output + hidden, at), root)
        for i in range(w.shape[0] - output - hidden - 1):
            store(out, (output + hidden + 1 + i, at), root * load(x, (block, i, 0), BLOCK))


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
