"""Tests of what lameduck is shipped as, and of the places that it is shipped to."""
