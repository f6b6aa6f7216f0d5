from datetime import datetime

from desk.loop import run_loop
from desk.tools import FindInvoice, Toolbox, TrackParcel

SHIPPING_RULES = "Give the carrier and the last scan of each parcel. Never guess a delivery date. " * 400


def handle_shipping(provider, ticket):
    toolbox = Toolbox([TrackParcel(), FindInvoice()])
    # The clock is in the user's turn, so it must not be taken for part of the system text.
    question = f"{ticket}\n(received {datetime.now()})"
    return run_loop(provider, SHIPPING_RULES, toolbox, question, max_steps=5)
