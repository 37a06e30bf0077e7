"""Random ELMo weights: as wide at the output as the published ones, and tiny inside."""

import json

import h5py
import numpy

WIDTH, CELL, FILTERS, CHARACTER = 512, 4, 8, 4


def write_elmo(folder):
    options = {
        "char_cnn": {
            "activation": "relu",
            "embedding": {"dim": CHARACTER},
            "filters": [[2, FILTERS]],
            "max_characters_per_token": 50,
            "n_characters": 262,
            "n_highway": 1,
        },
        "lstm": {
            "cell_clip": 3,
            "dim": CELL,
            "n_layers": 2,
            "proj_clip": 3,
            "projection_dim": WIDTH,
            "use_skip_connections": True,
        },
    }
    shapes = {
        "char_embed": (261, CHARACTER),
        "CNN/W_cnn_0": (1, 2, CHARACTER, FILTERS),
        "CNN/b_cnn_0": (FILTERS,),
        "CNN_proj/W_proj": (FILTERS, WIDTH),
        "CNN_proj/b_proj": (WIDTH,),
    }
    for gate in ("carry", "transform"):
        shapes |= {f"CNN_high_0/W_{gate}": (FILTERS, FILTERS), f"CNN_high_0/b_{gate}": (FILTERS,)}
    for direction in range(2):
        for layer in range(2):
            cell = f"RNN_{direction}/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
            shapes[f"{cell}/W_0"] = (2 * WIDTH, 4 * CELL)
            shapes[f"{cell}/B"] = (4 * CELL,)
            shapes[f"{cell}/W_P_0"] = (CELL, WIDTH)

    random = numpy.random.default_rng(0)
    with h5py.File(folder / "elmo.hdf5", "w") as file:
        for name, shape in shapes.items():
            file[name] = random.normal(0, 0.2, shape).astype("float32")
    (folder / "elmo.json").write_text(json.dumps(options))
    return {"options_file": str(folder / "elmo.json"), "weight_file": str(folder / "elmo.hdf5")}
