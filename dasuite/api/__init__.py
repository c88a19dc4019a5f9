"""The Python API. Each command is a thin shell on the function of its name.

Imports are made where they are needed: MLflow and scikit-learn take seconds to load.
"""
