"""Reading and writing tables as people and tools save them."""
