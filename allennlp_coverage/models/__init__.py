"""The models: ESIM, BiDAF, MQAN and cross-encoders with coverage, a control, and the checker."""
