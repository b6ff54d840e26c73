"""Where scripts for the Python tool of the same name choose their cluster."""
