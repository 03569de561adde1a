"""Several teachers: which is best where, and the test of that."""
