# why: Only the last few messages are sent, so once the window is full the first message after the system text changes on every turn.
# source: https://github.com/amd/gaia/issues/3629
from openai import OpenAI

POLICY = (
    "Quote the catalogue entry for each title that you name. A loan may be renewed twice and no more than that. " * 400
)
QUESTIONS = ["Is the atlas in?", "Who drew it?", "Can I reserve it?", "For how long?", "And renew it?", "Any fees?"]
WINDOW = 5


def main():
    client = OpenAI()
    history = []
    for question in QUESTIONS:
        history.append({"role": "user", "content": question})
        recent = history[-WINDOW:]  # expect: history-rewritten
        reply = client.chat.completions.create(
            model="gpt-4.1", messages=[{"role": "system", "content": POLICY}, *recent]
        )
        history.append({"role": "assistant", "content": reply.choices[0].message.content})
    return history[-1]["content"]


if __name__ == "__main__":
    print(main())
