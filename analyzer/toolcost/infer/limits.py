"""The budgets that make inference end. They count work, not seconds, so every machine gets the same result."""

FILE_STEPS = 400_000  # spent from one starting file before its remaining callers are left out,
FRUITLESS_STEPS = 30_000  # or this many, on callers that showed nothing new
ROOT_STEPS = 120_000  # one function of the starting file, or one module's top level
CALLER_STEPS = 50_000  # one caller in another file
BUILDER_STEPS = 30_000  # one call that leads to no anchor, but may build tools or a prompt
SIDE_STEPS = 3_000  # any other such call
ERRAND_STEPS = 1_000  # one that acts on a model's reply, as a tool does, or that ran out of steps before
TOP_LEVEL_RETRIES = 3  # statements of one module that may run out of steps before the rest is left
CALL_DEPTH = 64
SIDE_DEPTH = 8  # nested calls that do not lead to an anchor
RECURSION = 16  # times that one function may be on the stack,
BLIND_RECURSION = 2  # or this many if it is given something unknown
IMPORT_DEPTH = 24
NESTING = 40  # levels of a container that are read
REPEATS = 10_000  # times that a request may hold a container which it already holds elsewhere

ITEMS = 4_096  # of one container
OPTIONS = 6  # alternatives of one value
TEXT = 2_000_000  # characters of one text
TEXT_PIECES = 100_000  # joined at once
TEXT_PARTS = 4_096
NUMBER = 10**30
CAUSES = 12  # on one value
HOPS = 8  # in one trace

CALLER_LEVELS = 4
PROMPT_CALLER_LEVELS = 2  # from a file that uses no known library; the file that does is followed further
CALLER_FILES = 10  # searched for the callers of one function
CALLERS = 40  # functions on the way to one file's anchors


class OutOfSteps(Exception):
    """The current budget is spent. Whoever set it gives up that piece of work."""
