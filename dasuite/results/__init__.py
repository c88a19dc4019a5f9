"""Stored sweeps, read back: their trials, what each rule picks, and each study's summary."""
