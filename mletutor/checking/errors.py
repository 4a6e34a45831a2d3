"""Say in a student's terms what Python's commonest errors mean.

Python tells them apart only in its messages, so this file reads those. No mark depends on it.
"""

import re

from mletutor.checking.calls import error_text
from mletutor.checking.slips import CARET

ARRAYS = "A function for single numbers is given an array. Use NumPy's version of it."
LIST = "A list or a tuple is used as an array. Arithmetic needs `np.array`."
SHAPES = "Two arrays do not fit together. Print the `.shape` of each one in this line."

# A pattern in the error's text, and what it means. \1 is the pattern's first group.
MEANINGS = {
    r"bitwise_xor|for \^": CARET,
    "truth value of an? (array|Series)": (
        "A whole array stands where one value is needed, as after `if`, `and` or `or`. Use "
        "`np.where`, `&` and `|`, or take one entry at a time."
    ),
    "only (length-1|size-1|0-dimensional) arrays can be converted": ARRAYS,
    r"NameError: name '(\w+)'": r"`\1` is not defined. Check its spelling, or define or import it.",
    r"UnboundLocalError.* variable '(\w+)'": r"`\1` is used before it has been given a value.",
    r"module '([\w.]+)' has no attribute '(\w+)'": r"`\1` has no `\2`. Check the name.",
    r"'numpy.ndarray' object has no attribute '(\w+)'": r"A NumPy array has no `\1`.",
    r"'list' object has no attribute '(\w+)'": r"A list has no `\1`. Is a NumPy array needed?",
    r"'(poisson|binom|geom|nbinom|bernoulli)_gen' object has no attribute '(log)?pdf'": (
        "SciPy calls the density of a count `pmf`, not `pdf`."
    ),
    r"'NoneType'": "Something here is None. Does a function lack a `return`, or work in place?",
    r"object has no attribute '(\w+)'": r"This object has no `\1`. Check the name.",
    r"'numpy.ndarray' object is not callable": (
        "An array is followed by round brackets. Use square ones to index it, or `*` to multiply."
    ),
    r"'(numpy\.)?(int|float)\w*' object is not callable": (
        "A number is followed by round brackets, as if it were a function. Is a `*` missing, or "
        "does a variable have a function's name?"
    ),
    r"'(\w+)' object is not callable": r"A `\1` is followed by round brackets, but is no function.",
    r"'(builtin_function_or_method|method|function|numpy.ufunc)'": (
        "A function is named but not called. It needs round brackets after it."
    ),
    r"'(numpy\.)?(int|float)\w*' (object is not (iterable|subscriptable)|has no len)"
    r"|invalid index to scalar|non-iterable|len\(\) of unsized": (
        "A single number is used as though it held several."
    ),
    r"(unsupported|bad) operand type.*'(list|tuple|range)'": LIST,
    r"multiply sequence|concatenate (list|tuple)": LIST,
    r"not supported between.*'(list|tuple)'": LIST,
    "could not be broadcast|could not broadcast|mismatch in its core|not aligned|shape mismatch"
    "|Incompatible dimensions|must be square|must be at least two-dim|not have enough dimensions"
    "|must have same number of dim|did not match indexed array|inhomogeneous"
    "|indexing assignment": SHAPES,
    "setting an array element with a sequence": "A whole array is put in the place of one number.",
    "AxisError": "`axis` names a dimension that this array does not have.",
    "too many indices": "An array is indexed by more dimensions than it has.",
    "out of bounds|index out of range": "An index runs past the end. Python counts from 0.",
    "only integer scalar": "One whole number is needed here, and an array or a fraction is given.",
    "cannot be interpreted as an integer|valid indices|must be integers?": (
        "A whole number is needed here, as an index or a size, and something else is given."
    ),
    "values to unpack": "The numbers of names and of values on the two sides of `=` differ.",
    "negative integer powers": "NumPy refuses a negative power of an integer. Use a float.",
    "Cannot cast ufunc": "An array of integers cannot be updated in place with fractions.",
    "ZeroDivisionError|divide by zero encountered in (scalar )?(divide|power)": (
        "This divides by zero on this input."
    ),
    "invalid value encountered in (scalar )?divide": "This divides zero by zero on this input.",
    "divide by zero encountered in log": (
        "This takes the logarithm of zero. If a tiny probability has underflowed, work in logs."
    ),
    "invalid value encountered in log": "This takes the logarithm of a negative number.",
    "invalid value encountered in sqrt": "This takes the square root of a negative number.",
    "invalid value encountered in (scalar )?power": "This takes a root of a negative number.",
    "math domain error": "This takes the logarithm or the root of a number that has none.",
    "OverflowError|overflow encountered|has no callable log": (
        "A number is too large for the computer. Work in logs."
    ),
    "Singular matrix": "This inverts a matrix that has no inverse. Check how it is built.",
    r"unexpected keyword argument '(\w+)'": r"The function called here has no argument `\1`.",
    r"missing \d+ required|positional arguments? but|multiple values for": (
        "A function is called with too few arguments, or too many."
    ),
    "RecursionError": "The function calls itself without end.",
    "(ModuleNotFound|Import)Error": "This imports something that is not installed, or misspelt.",
}


def meaning(error: BaseException) -> str | None:
    """The mistake behind an error, if the error alone tells."""
    text = error_text(error)
    for pattern, words in MEANINGS.items():
        if found := re.search(pattern, text):
            return found.expand(words)
    return None
