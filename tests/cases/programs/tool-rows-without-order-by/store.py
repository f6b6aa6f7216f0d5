import os
import sqlite3

DESCRIPTIONS = {
    "change_seat": "Pick another seat.",
    "fare_rules": "Show the rules of a fare.",
    "get_booking": "Fetch a booking.",
    "price_change": "Price a change of date.",
    "send_itinerary": "Mail the itinerary.",
}


class ToolStore:
    def __init__(self):
        self.db = sqlite3.connect(os.environ.get("TOOL_DATABASE", ":memory:"))
        self.db.execute("CREATE TABLE IF NOT EXISTS tools (name TEXT UNIQUE, description TEXT, enabled INTEGER)")
        self.db.executemany("INSERT OR IGNORE INTO tools VALUES (?, ?, 1)", DESCRIPTIONS.items())

    def enabled(self):
        return self.db.execute(
            "SELECT name, description FROM tools WHERE enabled = 1"
        ).fetchall()  # expect: unordered-tools
