"""Gets the code and the packages that a user's function needs to Spark's workers."""
