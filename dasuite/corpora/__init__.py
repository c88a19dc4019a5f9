"""Corpus tables to clips, labels, speakers and views."""
