"""The figures of trials, studies and reports."""
