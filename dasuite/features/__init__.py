"""Recordings to frames to clip vectors, and the cache that keeps them."""
