"""Where scripts for the Python tool of the same name find a driver's identity."""
