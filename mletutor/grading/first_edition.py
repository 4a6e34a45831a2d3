"""The exercises of the first workbook, whose notebooks do not list them as later ones do."""

import re

from mletutor.grading.notebooks import Notebook

_IDS = """
likelihood-compare likelihood-other-corps likelihood-towns likelihood-search likelihood-exposure
likelihood-contest likelihood-secret geometric-range geometric-estimator geometric-table
geometric-strikes geometric-expected geometric-tail-bias geometric-capped geometric-unbiased
exponential-parts exponential-loglik exponential-fleet exponential-qq exponential-inspection
exponential-shifted exponential-mse regression-above regression-conditions regression-richest
regression-faults regression-fresh regression-fan regression-weighted multiple-experience
multiple-omitted multiple-combination multiple-loglik multiple-weighted multiple-noise
multiple-restricted intervals-level intervals-sigma intervals-experience intervals-replication
intervals-loglik intervals-next-gap intervals-ratio large-pareto large-zeros large-aircraft
large-divergence large-long-run large-coverage large-gamma tests-poisson tests-corps tests-bootstrap
tests-wilson tests-power tests-shape tests-sizes own-remaining own-cauchy own-errors own-cycle
own-censored own-withdrawal own-entry binary-odds binary-loglik binary-table binary-college
binary-exposure binary-separated binary-any-visit wrong-limit wrong-strikes wrong-faults wrong-zeros
wrong-size wrong-penalty wrong-guarantee
"""
FIRST_EDITION = frozenset(_IDS.split())


def is_first_edition(notebook: Notebook) -> bool:
    """Tell that edition's stored format."""
    if "chapter" in notebook.metadata:
        return "exercises" not in notebook.metadata
    # An editor has dropped the metadata. Later workbooks have no such boxes.
    return any(re.match(r":{3,}\{note\} \*\*Exercise \d", cell.source) for cell in notebook.cells)
