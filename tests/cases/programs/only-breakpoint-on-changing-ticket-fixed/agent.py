# why: The breakpoint ends on the shared policy and each ticket follows it.
import anthropic

POLICY = (
    "Check the order before you promise anything. Refunds above the limit need the approval of a supervisor. " * 400
)
TICKETS = ["My parcel is late.", "I was charged twice.", "The lid arrived cracked."]


def main():
    client = anthropic.Anthropic()
    for ticket in TICKETS:
        block = {"type": "text", "text": ticket}
        reply = client.messages.create(
            model="claude-haiku-4-5",
            max_tokens=256,
            system=[{"type": "text", "text": POLICY, "cache_control": {"type": "ephemeral"}}],
            messages=[{"role": "user", "content": [block]}],
        )
        print(reply.content[0].text)


if __name__ == "__main__":
    main()
