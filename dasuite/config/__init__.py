"""The sweep file: its YAML, and its typed form."""
