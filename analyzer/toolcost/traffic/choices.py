"""Which tool the model chose, on the lines that carry `task` or `expected_tool`."""

from collections import Counter, defaultdict

from toolcost.results.replay import Accuracy, Confusion, Routing
from toolcost.traffic.record import LogEntry
from toolcost.traffic.reply import called_tools
from toolcost.traffic.routing import routing_budget
from toolcost.traffic.threads import Step

NO_CALL = "(no call)"


class Choices:
    def __init__(self) -> None:
        self._by_task: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._offered: set[str] = set()
        self._outcomes: Counter[tuple[str, str]] = Counter()  # expected, chosen
        self.unanswered = 0

    def add(self, record: LogEntry, step: Step) -> None:
        """A later step that only repeats its conversation's labels is no new choice."""
        before = step.previous.labels if step.continues and step.previous else (None, None)
        if step.sent.labels in (before, (None, None)):
            return
        if record.reply.blocks is None:
            self.unanswered += 1
            return
        chosen = next(iter(called_tools(record.reply.blocks)), NO_CALL)
        if record.task and record.task != before[0]:
            self._by_task[record.task][chosen] += 1
            self._offered.update(tool.name for tool in record.request.tools)
        if record.expected_tool:
            self._outcomes[record.expected_tool, chosen] += 1

    def routing(self) -> Routing | None:
        return routing_budget(self._by_task, self._offered) if self._by_task else None

    def accuracy(self) -> Accuracy | None:
        confused = [
            Confusion(expected=expected, chosen=chosen, count=count)
            for (expected, chosen), count in self._outcomes.most_common()
            if expected != chosen
        ]
        total = self._outcomes.total()
        right = total - sum(pair.count for pair in confused)
        return Accuracy(right=right, requests=total, confused=tuple(confused)) if total else None
