# why: The messages.create loop and the tools= set belong to an SMS client and a build step, and the one model call is sound.
from datetime import datetime

from openai import OpenAI
from services import SmsClient, run_build

POLICY = "Read the logs before you restart a service. Write down each change that you make to a production host. " * 400
ROTA = ["first-responder", "second-responder"]


def summarise(report):
    reply = OpenAI().responses.create(model="gpt-5-mini", instructions=POLICY, input=report)
    return reply.output_text


def main():
    report = run_build(system=f"nightly {datetime.now():%H:%M:%S}", tools=list({"compiler", "linker", "packager"}))
    summary = summarise(report)
    client = SmsClient()
    for contact in ROTA:
        client.messages.create(to=contact, from_="build-robot", body=f"{datetime.now()} {summary} {POLICY[:60]}")
    return len(client.messages.outbox)


if __name__ == "__main__":
    print(main())
