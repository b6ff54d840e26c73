"""Every override of PySpark, and every use of what is private to it.

An override is a subclass, unless PySpark makes the object where no subclass can be put in its place.
"""
