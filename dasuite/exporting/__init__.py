"""A pick as a sweep file and as a fitted model, and predictions from that model."""
