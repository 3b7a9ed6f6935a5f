"""LightGBM on the tables that trees.mjs wrote. Prints the test rows' probabilities and its CPU time as JSON."""

import json
import sys
import time
from pathlib import Path

import lightgbm
import numpy as np

folder = Path(sys.argv[1])
settings = json.loads(sys.argv[2])


def rows(name):
    return np.fromfile(folder / f"{name}.rows", np.float32).reshape(-1, settings["width"])


parameters = {
    "objective": "binary",
    "learning_rate": settings["learningRate"],
    "num_leaves": settings["leaves"],
    "num_threads": 1,
    "seed": 1,
    "verbose": -1,
}
training = lightgbm.Dataset(rows("training"), np.fromfile(folder / "training.labels", np.uint8))
started = time.process_time()
model = lightgbm.train(parameters, training, settings["trees"])
seconds = time.process_time() - started
json.dump({"seconds": seconds, "probabilities": model.predict(rows("test")).tolist()}, sys.stdout)
