from datetime import datetime

from desk.loop import run_loop
from desk.tools import FindInvoice, IssueRefund, Toolbox

BILLING_RULES = "Check the invoice before you promise a refund. Large refunds need a supervisor. " * 400


def billing_prompt():
    return f"It is {datetime.now():%H:%M:%S}.\n{BILLING_RULES}"  # expect: volatile-prefix


def handle_billing(provider, ticket):
    toolbox = Toolbox([FindInvoice(), IssueRefund()])
    return run_loop(provider, billing_prompt(), toolbox, ticket, max_steps=8)
