"""The loops behind `text_kernels`, as plain Python that numba compiles.

Their sizes and addresses are trusted. Indexes are unsigned where speed matters, which spares the
test for one that counts from the end.
"""
