"""The names of common slips. Each says what kind of thing is wrong, and not how to mend it."""

CARET = "`^` is not a power in Python. Use `**`."
FLOOR = "`//` rounds down to a whole number. Ordinary division is `/`."
BASE = "A logarithm has the wrong base. The natural logarithm is `np.log`, not `log10` or `log2`."
EARLY_RETURN = "`return` is inside the loop, so the function ends too soon."
RUNNING_TOTAL = "Each pass of the loop replaces the running total, and does not add to it."
INTEGERS = "An array of integers cannot hold the fractions that are put in it. Start from floats."
NOTEBOOK_VARIABLE = (
    "`{}` comes from elsewhere in the notebook. The check passes new data, so work out all that "
    "you need from the arguments."
)
AXIS = "A sum, a mean or the like runs over the wrong part of an array. Check `axis`."
DIVISOR = "A variance has the wrong divisor. Check `ddof`: NumPy's functions differ in theirs."
SCALE = "A distribution gets an argument in the wrong place. SciPy's order is shape, loc, scale."
ORDER = "Two things are the wrong way round: the sides of an operator, or two arguments."
SIGN = "A sign is wrong. Check each plus and minus, and any brackets after a minus."
BRACKETS = "Brackets are missing or misplaced, so the operations are done in the wrong order."
OPERATOR = "An operator is wrong: the right quantities are combined in the wrong way."
ENTRYWISE = "`*` multiplies entry by entry, and `@` multiplies matrices. One stands for the other."
COMPARISON = "A comparison is wrong. Check its direction, and whether it should include equality."
POWER = "A power is wrong, or a square or a square root is missing."
LOG = "A logarithm or an exponential is missing, or one is there that should not be."
FACTOR_OF_N = "The number of observations is missing from a term, or is where it should not be."
FACTOR_OF_TWO = "A factor of 2 is missing, or is there once too often."
OUT_BY_ONE = "A term, a count or an index is out by one. Look for a missing or an extra 1."
COMPLEMENT = "A probability and its complement are confused, or a subtraction is missing."
RECIPROCAL = "A quantity is upside down, as when a rate is taken for a mean."
TAILS = "A tail probability is wrong. How much belongs in each tail?"
NUMBER = "A number is wrong. Check each constant against your derivation."
FIXED_NUMBER = "A fixed number stands where the function should use its arguments."
EXTRA = "There is a term or a factor that does not belong."
TERM = "A term is wrong. Check which quantity belongs in each place."
EXTREME = "The largest and the smallest are confused."
WRONG_TAIL = "This is the wrong tail of the distribution."

# For each operator, those that it is typed for.
OPERATORS = {
    "+": {"-": SIGN, "*": OPERATOR},
    "-": {"+": SIGN, "/": OPERATOR},
    "*": {"@": ENTRYWISE, "**": POWER, "/": OPERATOR, "+": OPERATOR, "-": OPERATOR},
    "/": {"*": OPERATOR, "-": OPERATOR},
    "**": {"*": POWER},
    "@": {"*": ENTRYWISE},
}

# Functions that are taken for one another.
FAMILIES = {
    "sum mean": "A sum and a mean are confused.",
    "sum prod": "A sum and a product are confused. Probabilities multiply, and their logs add.",
    "len sum": "The number of values and their sum are confused.",
    "median mean": "A median and a mean are confused.",
    "std var": "A variance and a standard deviation are confused.",
    "min max": EXTREME,
    "minimum maximum": EXTREME,
    "argmin argmax": EXTREME,
    "max argmax": "Values and their positions are confused.",
    "cdf sf": WRONG_TAIL,
    "logcdf logsf": WRONG_TAIL,
    "ppf isf": WRONG_TAIL,
    "pdf logpdf": LOG,
    "pmf logpmf": LOG,
    "cdf logcdf": LOG,
    "sf logsf": LOG,
    "gamma gammaln": LOG,
    "log exp": LOG,
    "pdf pmf cdf sf ppf": "The density, the distribution function and the quantile are confused.",
    "logpdf logpmf logcdf logsf": "The density and the distribution function are confused.",
    "zeros ones": "An array starts from the wrong values.",
    "quantile percentile": "`percentile` runs from 0 to 100, and `quantile` from 0 to 1.",
    "dot outer": "An inner and an outer product are confused.",
}

# Steps that get left out of an expression `x`. The number of observations is `n`.
MISSING_STEPS = {
    "-{x}": SIGN,
    "abs({x})": "A quantity that can be negative is used as a size. An absolute value is missing.",
    "_np.sqrt({x})": "A square root is missing. Is a variance taken for a standard deviation?",
    "{x}**2": POWER,
    "_np.sum({x})": "Terms are not added up over the observations.",
    "_np.mean({x})": "An average is missing, or is taken at the wrong stage.",
    "1 - {x}": COMPLEMENT,
    "1 / {x}": RECIPROCAL,
    "_np.log({x})": LOG,
    "_np.exp({x})": LOG,
    "{x} * {n}": FACTOR_OF_N,
    "{x} / {n}": FACTOR_OF_N,
    "{x} / {n}**0.5": FACTOR_OF_N,
    "{x} * {n}**0.5": FACTOR_OF_N,
    "{x} * 2": FACTOR_OF_TWO,
    "{x} / 2": FACTOR_OF_TWO,
    "{x} + 1": OUT_BY_ONE,
    "{x} - 1": OUT_BY_ONE,
    "{x}.T": "A matrix is the wrong way round. A transpose is missing.",
    "_np.linalg.inv({x})": "A matrix needs inverting. Use `np.linalg.inv`.",
    "_np.diag({x})": "A whole matrix and its diagonal are confused.",
    "_np.sort({x})": "Values are used in the order they came in, where they need sorting.",
}

# Calls that should not be there.
EXTRA_CALLS = {
    "round": "Something is rounded. Leave the rounding to whoever prints the result.",
    "int": "`int` throws away the fractional part.",
    "sqrt": "There is a square root too many. Is a variance taken for a standard deviation?",
    "log": LOG,
    "exp": LOG,
    "sum": "Values are added up where they should be kept apart.",
    "mean": "Values are averaged where they should be kept apart.",
    "clip": "Values are cut off at a limit, which changes the result beyond it.",
    "abs": "An absolute value throws away a sign that matters.",
}
