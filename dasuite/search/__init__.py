"""Planning studies, asking Optuna, and handing trials to workers."""
