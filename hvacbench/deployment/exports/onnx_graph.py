"""A model as an ONNX graph, all in float64."""

import json
from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from hvacbench import __version__
from hvacbench.common import InputError
from hvacbench.deployment.exports.arithmetic import traced
from hvacbench.deployment.exports.terms import Term
from hvacbench.models import LEAF, Forest
from hvacbench.storage import SavedModel

OUTPUT = "predicted"
IR_VERSION, OPSET = 10, 21
ML, ML_OPSET = "ai.onnx.ml", 5  # The first whose trees give their sum in float64.
_OPERATORS = {
    **{"add": "Add", "subtract": "Sub", "multiply": "Mul", "divide": "Div", "maximum": "Max", "minimum": "Min"},
    **{"negative": "Neg", "absolute": "Abs", "sqrt": "Sqrt", "exp": "Exp", "log": "Log", "tanh": "Tanh"},
    "rint": "Round",
}


class _Graph:
    """Each term becomes a tensor of the shape (rows, width)."""

    def __init__(self, inputs: Sequence[str]) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []
        self._names = (name for number in count() if (name := f"t{number}") not in inputs)
        self._made: dict[int, tuple[Term, str]] = {}

    def constant(self, values: Any, kind: type = np.float64) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(values, kind), next(self._names)))
        return self.constants[-1].name

    def node(self, operator: str, *inputs: str, outputs: int = 1, **attributes: Any) -> str:
        names = [next(self._names) for _ in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))
        return names[0]

    def tensor(self, term: Any) -> str:
        if not isinstance(term, Term):
            return self.constant(np.atleast_2d(term))
        if id(term) not in self._made:
            self._made[id(term)] = term, self._new(term)
        return self._made[id(term)][1]

    def _new(self, term: Term) -> str:
        match term.parts:
            case "number", name:
                return self.node("Unsqueeze", name, self.constant([1], np.int64))
            case "category", name, levels:
                numbers = list(range(len(levels)))
                found = self.node("LabelEncoder", name, domain=ML, keys_strings=levels, values_int64s=numbers)
                column = self.node("Unsqueeze", found, self.constant([1], np.int64))
                return self.node(
                    "Cast", self.node("Equal", column, self.constant(numbers, np.int64)), to=TensorProto.DOUBLE
                )
            case "parameter", table, _, _:
                return self.constant(table)
            case "step", inner, _:
                return self.tensor(inner)
            case "stack", *parts:
                return self.node("Concat", *map(self.tensor, parts), axis=1)
            case "columns", whole, columns:
                return self.node("Gather", self.tensor(whole), self.constant(columns, np.int64), axis=1)
            case "matmul", x, weights:
                # onnxruntime folds a neighbouring factor into a MatMul as a float32. It leaves a Gemm alone.
                return self.node("Gemm", self.tensor(x), self.tensor(weights), transB=1)
            case "largest", whole:
                return self.node("TopK", self.tensor(whole), self.constant([term.width], np.int64), outputs=2)
            case "forest", features, forest:
                return self._forest(self.tensor(features), forest)
        return self.node(_OPERATORS[term.operation], *map(self.tensor, term.operands))

    def _forest(self, features: str, forest: Forest) -> str:
        """ONNX numbers splits and leaves apart, and has no tree that is a single leaf."""
        leaf = forest.feature == LEAF
        places = np.where(leaf, np.cumsum(leaf), np.cumsum(~leaf)) - 1
        offset = self.constant([[forest.offset + forest.number[forest.roots[leaf[forest.roots]]].sum()]])
        if leaf.all():
            return offset
        at_most, above = forest.children[~leaf].T
        whole_numbers = {
            "tree_roots": places[forest.roots[~leaf[forest.roots]]],
            "nodes_featureids": forest.feature[~leaf],
            "nodes_truenodeids": places[at_most],
            "nodes_trueleafs": leaf[at_most],
            "nodes_falsenodeids": places[above],
            "nodes_falseleafs": leaf[above],
            "leaf_targetids": np.zeros(leaf.sum()),
        }
        tensors = {
            "nodes_modes": np.zeros(len(above), np.uint8),  # "At most", for every split.
            "nodes_splits": forest.number[~leaf],
            "leaf_weights": forest.number[leaf],
        }
        attributes: dict[str, Any] = {name: values.astype(int).tolist() for name, values in whole_numbers.items()}
        attributes |= {name: numpy_helper.from_array(values) for name, values in tensors.items()}
        return self.node("Add", self.node("TreeEnsemble", features, domain=ML, n_targets=1, **attributes), offset)


def onnx_bytes(model: SavedModel, notes: Sequence[str], closing: str) -> bytes:
    """The file's content, which ends with `closing`."""
    card = model.card
    if OUTPUT in model.coding.inputs:
        raise InputError(f'an input is called "{OUTPUT}", as the ONNX output is. Rename that column, and fit again.')
    x, predicted = traced(model)
    graph = _Graph(model.coding.inputs)
    # Adds 0, or NaN where an input is missing. A limit or a tree could otherwise hide the gap.
    result = graph.tensor(predicted + x @ np.zeros(x.width))
    graph.nodes.append(helper.make_node("Squeeze", [result, graph.constant([1], np.int64)], [OUTPUT]))

    def port(name: str, unit: str | None) -> Any:
        kind = TensorProto.STRING if name in card.levels else TensorProto.DOUBLE
        return helper.make_tensor_value_info(name, kind, ["rows"], unit or "")

    inputs = [port(name, card.units.get(name)) for name in model.coding.inputs]
    output = helper.make_tensor_value_info(OUTPUT, TensorProto.DOUBLE, ["rows"], card.units.get(card.data.target, ""))
    written = helper.make_model(
        helper.make_graph(graph.nodes, card.model.name, inputs, [output], graph.constants),
        ir_version=IR_VERSION,
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid(ML, ML_OPSET)],
        producer_name="hvacbench",
        producer_version=__version__,
        doc_string="\n".join(notes),
    )
    described = json.dumps(model.ranges.astype(object).where(model.ranges.notna(), None).to_dict("records"))
    helper.set_model_props(written, {"target": card.data.target, "inputs": described, "checksum": closing})
    return written.SerializeToString()
