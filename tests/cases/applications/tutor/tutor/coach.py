from tutor.runner import Runner
from tutor.skills import MARK_ANSWER, SET_EXERCISE

COACHING = "Ask a question before you give a hint, and give a hint before you give the answer. " * 400


def coach_pupil(gateway, pupil, question):
    rules = f"Your pupil is {pupil}.\n{COACHING}"  # expect: per-user-prefix
    coach = Runner(gateway, rules, [SET_EXERCISE, MARK_ANSWER])
    return coach.solve(question)
