"""The book's models. Each file holds the formulas of its chapter.

Begin with geometric.py, then exponential.py, linear.py and logit.py. Three files hold what the
models share, and can wait: one_sample.py, regression.py, and base.py for all.

`theta` is the vector of all parameters. `held` gives the values of any fixed ones by position, and
`free` lists the positions of the rest. An array may have a leading axis with an entry for each
sample of a simulation, so `theta[..., -1]` is the last parameter of one sample or of them all.
"""
