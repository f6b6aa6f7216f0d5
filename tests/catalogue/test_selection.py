from math import exp

import pytest

from toolcost.catalogue.look_alikes import LookAlike
from toolcost.catalogue.selection import LOOK_ALIKE_MARGIN, MARGIN, bits, luce, mean_luce, narrowest_handoff
from toolcost.model.request import InCode, Request, Tool


@pytest.mark.parametrize(
    ("tools", "look_alikes", "share"),
    [(30, 0, 0.6531), (60, 0, 0.4806), (90, 0, 0.3802), (30, 3, 0.3876), (33, 3, 0.3795), (30, 4, 0.3414)],
)
def test_luces_rule(tools, look_alikes, share):
    assert luce(tools, look_alikes) == pytest.approx(share, abs=5e-5)


def test_a_look_alike_weighs_twenty_unrelated_tools():
    assert exp(MARGIN - LOOK_ALIKE_MARGIN) == pytest.approx(20.09, abs=0.005)


def test_a_catalogue_averages_over_its_tools():
    twins = [LookAlike(Tool(name="a"), Tool(name="b"), 1, "", "")]
    assert mean_luce(30, []) == pytest.approx(0.6531, abs=5e-5)
    assert mean_luce(3, twins) == pytest.approx((2 / (1 + exp(-4) + exp(-1)) + 1 / (1 + 2 * exp(-4))) / 3)


def test_eight_groups_of_eight_clones_leave_three_bits_of_six():
    assert (bits(64), bits(64, [8] * 8)) == (6, 3)


def agent(name, tools=0, handoffs=()):
    names = [*(f"{name}_{number}" for number in range(tools)), *(f"transfer_to_{other}" for other in handoffs)]
    return Request(tools=tuple(Tool(name=each) for each in names), code=InCode(name=name, handoffs=tuple(handoffs)))


def narrowest(*agents):
    return narrowest_handoff(agents[0], {each.code.name: each for each in agents})


def test_three_routes_bound_nine_tools():
    routes, tools = narrowest(agent("triage", handoffs="abc"), *(agent(name, 3, ["triage"]) for name in "abc"))
    assert (bits(routes), bits(tools)) == pytest.approx((1.5850, 3.1699), abs=5e-5)


def test_the_narrowest_handoff_may_lie_deeper():
    relays = [agent(name, handoffs="xy") for name in "abc"]
    assert narrowest(agent("triage", handoffs="abc"), *relays, agent("x", 4), agent("y", 4)) == (2, 8)


def test_an_agent_that_may_keep_the_task_or_is_unknown_is_a_route_of_its_own():
    assert narrowest(agent("triage", handoffs="abc"), agent("a", 1, "x"), agent("b", 0, "x"), agent("x", 4)) == (3, 5)
