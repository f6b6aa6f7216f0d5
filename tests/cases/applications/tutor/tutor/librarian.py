from tutor.runner import Runner
from tutor.skills import SEARCH_SHELVES

LENDING = "Suggest only books that are on the shelves, and say for what age each was written. " * 400


def latest(turns):
    return turns[-5:]  # expect: history-rewritten


def find_reading(gateway, question):
    librarian = Runner(gateway, LENDING, [SEARCH_SHELVES], select=latest)
    return librarian.solve(question)
