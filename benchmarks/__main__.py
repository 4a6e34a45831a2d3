"""Run the benchmarks and print Markdown tables: python -m benchmarks [PART ...]."""

import argparse
import sys
import warnings

from benchmarks import grading, page, peers, reader, scaling, typed
from benchmarks.timing import seconds

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--rows", type=int, nargs="+", default=[50, 10_000, 1_000_000])
parser.add_argument("--columns", type=int, default=5, help="regressors, besides the constant")
parser.add_argument("--n", type=int, default=25, help="the sample size of the coverage studies")
options = argparse.Namespace()
parts = {
    "fits": lambda: peers.fits(options.rows, options.columns),
    "fits-wide": lambda: peers.fits([100_000], 50),
    "papers": peers.papers,
    "studies": lambda: peers.studies(options.n),
    "own": peers.own_likelihoods,
    "typed": typed.typed_likelihoods,
    "typed-other": lambda: typed.typed_likelihoods([500, 5_000, 50_000], options.columns),
    "equations": scaling.equations,
    "start": peers.cold_start,
    "scaling": lambda: scaling.scaling(options.columns),
    "calls": reader.calls,
    "chapters": reader.chapters,
    "book": reader.book,
    "feedback": page.feedback,
    "loading": page.loading,
    "grading": lambda: grading.main(["--students", "0", "--class-size", "30"]),
}
parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(parts)}")
parser.parse_args(namespace=options)
if unknown := set(options.parts) - set(parts):
    parser.error(f"no part is called {unknown.pop()!r}")

# The peer warns whenever one of the optimisers that we try for it fails.
warnings.simplefilter("ignore")
for name in options.parts or parts:
    print(f"\n## {name}")
    print(f"{name} took {seconds(parts[name]):.0f} s", file=sys.stderr)
