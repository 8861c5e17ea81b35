"""Fits one LightGBM classifier for each job on standard input, with the paper's parameters."""

import json
import sys

import lightgbm
import numpy

PARAMETERS = {
    "objective": "binary",
    "learning_rate": 0.03,
    "num_leaves": 63,
    "min_data_in_leaf": 15,
    "lambda_l2": 1.0,
    "deterministic": True,
    "force_row_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
ROUNDS = 800


def export(node):
    """A tree in the form that src/commands/selector/forest.ts evaluates."""
    if "leaf_value" in node:
        return node["leaf_value"]
    # LightGBM takes a missing value for 0 where it saw none in training.
    missing_left = node["default_left"] if node["missing_type"] == "NaN" else 0 <= node["threshold"]
    children = [export(node["left_child"]), export(node["right_child"])]
    return [node["split_feature"], node["threshold"], int(missing_left), *children]


def fit(job):
    data = lightgbm.Dataset(numpy.array(job["rows"], dtype=float), job["labels"])
    model = lightgbm.train(PARAMETERS, data, ROUNDS)
    return {
        "trees": [export(tree["tree_structure"]) for tree in model.dump_model()["tree_info"]],
        "scores": model.predict(numpy.array(job["probes"], dtype=float)).tolist(),
    }


json.dump([fit(job) for job in json.load(sys.stdin)], sys.stdout)
