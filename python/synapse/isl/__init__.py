"""The Integer Set Library: sets, maps, affine expressions, schedules and ASTs.

A class is a type of ISL, and a method is its function of that name: `isl_set_is_subset(a, b)` is
`a.is_subset(b)`. Objects are immutable and free themselves. Wherever an object is expected, its
text will do, or an object that ISL converts to it. Errors raise `Error`.
"""

from synapse.isl._ffi import Error as Error
from synapse.isl._generated import *  # noqa: F403
