import logging

from tutor.vendors.base import Prompt, Vendor


class Gateway:
    def __init__(self, vendors: list[Vendor]):
        self.vendors = vendors

    def ask(self, prompt: Prompt):
        for vendor in self.vendors:
            try:
                return vendor.answer(prompt)
            except ConnectionError:
                logging.warning("Trying the next vendor")
        raise ConnectionError("no vendor answers")
