"""Read, typeset and mark typed algebra.

This folder also runs in the reader's browser, so it imports nothing outside itself but `math`.
"""
