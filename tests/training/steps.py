def in_one_epoch(config, steps):
    """As many steps as that many epochs of a few rows, without a checkpoint after each."""
    config["data_loader"]["batches_per_epoch"] = steps
    return config
