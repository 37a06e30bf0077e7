"""The files that the configs in training_config/paper/ need."""
