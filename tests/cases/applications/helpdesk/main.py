# why: Two agents share one loop and an abstract provider, which a factory picks. Only the billing prompt has a clock.
import os

from desk.agents.billing import handle_billing
from desk.agents.shipping import handle_shipping
from desk.llm import make_provider
from desk.titles import title_for


def main():
    provider = make_provider(os.environ["DESK_PROVIDER"])
    ticket = input("Ticket: ")
    print(title_for(provider, ticket))
    if "invoice" in ticket:
        print(handle_billing(provider, ticket))
    else:
        print(handle_shipping(provider, ticket))


if __name__ == "__main__":
    main()
