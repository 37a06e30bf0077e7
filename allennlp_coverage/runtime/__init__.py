"""The one model object, and its backend for exported folders."""
