"""Strata's lab: builds kernels with the engine, boots them and compares reclaim engines."""
