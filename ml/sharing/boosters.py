"""XGBoost trusts its files. It is therefore given none from outside, only one rebuilt from checked trees."""

import json
from typing import Any, Literal

import orjson

from ml.sharing.base import Number, Part, require

_MOST_TREES, _MOST_NODES, _DEEPEST = 20_000, 2_000_000, 64
_NO_PARENT = 2**31 - 1


class _Tree(Part):
    left_children: list[int]
    right_children: list[int]
    split_indices: list[int]
    split_conditions: list[Number]
    default_left: list[Literal[0, 1]]
    sum_hessian: list[Number]

    def rebuilt(self, number: int, columns: int) -> dict[str, Any]:
        arrays, nodes = self.model_dump(), len(self.left_children)
        require(nodes > 0 and {*map(len, arrays.values())} == {nodes}, "a tree's lists differ in length")
        require(all(0 <= index < columns for index in self.split_indices), "a tree reads an unknown input")
        require(min(self.sum_hessian) > 0, "a tree has a branch that nobody took")
        return arrays | {
            "id": number,
            "parents": self._parents(),
            "split_type": [0] * nodes,
            **dict.fromkeys(("base_weights", "loss_changes"), [0.0] * nodes),
            **{f"categories{suffix}": [] for suffix in ("", "_nodes", "_segments", "_sizes")},
            "tree_param": _as_text(num_deleted=0, num_feature=columns, num_nodes=nodes, size_leaf_vector=1),
        }

    def _parents(self) -> list[int]:
        """Every node but the first must hang from exactly one earlier node."""
        nodes = len(self.left_children)
        parents, depths = [_NO_PARENT] * nodes, [0] * nodes
        for node, (left, right) in enumerate(zip(self.left_children, self.right_children, strict=True)):
            if (left, right) != (-1, -1):
                require(node < left == right - 1 < nodes - 1, "a tree's branches lead nowhere")
                require(parents[left] == parents[right] == _NO_PARENT, "a tree's branches meet")
                parents[left] = parents[right] = node
                depths[left] = depths[right] = depths[node] + 1
        require(parents.count(_NO_PARENT) == 1 and max(depths) <= _DEEPEST, "a tree is broken or too deep")
        return parents


def rebuilt_booster(text: str, columns: int, *, may_read_fewer: bool = False) -> str:
    """Raises ValueError, LookupError or TypeError for anything but a plain sum of binary trees."""
    learner = orjson.loads(text)["learner"]
    parameters, objective = learner["learner_model_param"], learner["objective"]["name"]
    read, base = int(parameters["num_feature"]), float(str(parameters["base_score"]).strip("[]"))
    require(read == columns or (may_read_fewer and 0 < read < columns), "its trees read other inputs")
    require(objective in ("binary:logistic", "reg:logistic") and 0 < base < 1, "its trees do not give a risk")
    found = learner["gradient_booster"]["model"]["trees"]
    nodes = sum(len(tree["left_children"]) for tree in found)
    require(len(found) <= _MOST_TREES and nodes <= _MOST_NODES, "it has too many trees")
    trees = [_Tree.model_validate(tree).rebuilt(number, read) for number, tree in enumerate(found)]
    model = {
        "gbtree_model_param": _as_text(num_parallel_tree=1, num_trees=len(trees)),
        "iteration_indptr": list(range(len(trees) + 1)),
        "tree_info": [0] * len(trees),
        "trees": trees,
    }
    rebuilt = {
        "attributes": {},
        "feature_names": [],
        "feature_types": [],
        "gradient_booster": {"name": "gbtree", "model": model},
        "learner_model_param": _as_text(
            base_score=[base], boost_from_average=0, num_class=0, num_feature=read, num_target=1
        ),
        "objective": {"name": objective, "reg_loss_param": _as_text(scale_pos_weight=1)},
    }
    return json.dumps({"learner": rebuilt, "version": [3, 2, 0]}, separators=(",", ":"))


def _as_text(**values: object) -> dict[str, str]:
    return {name: str(value) for name, value in values.items()}
