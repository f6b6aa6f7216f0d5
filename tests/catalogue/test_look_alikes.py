import pytest
from msgspec.structs import replace

from toolcost.catalogue.look_alikes import find_look_alikes, group, members
from toolcost.model.cause import Place, Unresolved
from toolcost.model.request import Tool


def tool(name, description, *parameters):
    properties = {parameter: {"type": "string"} for parameter in parameters}
    return Tool(name=name, description=description, parameters={"type": "object", "properties": properties})


def pairs(*tools):
    return {(pair.first.name, pair.second.name): pair.reason for pair in find_look_alikes(tools)}


SEARCH = tool("search", "Search the knowledge base.", "query")
SEARCH_V2 = tool("search_v2", "Search the knowledge base with better ranking.", "query", "limit")
LEGACY = tool("legacy_search", "Deprecated. Finds articles; use search_v2 instead.", "q")


def test_versions_and_a_legacy_twin_are_one_group():
    found = find_look_alikes([SEARCH, tool("send_mail", "Send an email.", "to"), SEARCH_V2, LEGACY])
    assert [pair.reason for pair in found] == ["the same name but for a version"] * 3
    assert [[each.name for each in members(alike)] for alike in group(found)] == [
        ["search", "search_v2", "legacy_search"]
    ]


@pytest.mark.parametrize("twin", ["getInvoiceV2", "get_invoice_old", "get-invoice-2", "get_invoice_legacy"])
def test_a_version_mark_is_read_in_any_style(twin):
    found = pairs(tool("get_invoice", "Get an invoice.", "number"), tool(twin, "Return one bill.", "key"))
    assert found == {("get_invoice", twin): "the same name but for a version"}


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (("create_issue", "Create an issue."), ("delete_issue", "Delete an issue.")),
        (("get_order", "Get an order."), ("list_orders", "List the orders.")),
        (("get_order", "Get an order."), ("get_invoice", "Get an invoice.")),
        (("get_order", "Get an order."), ("get_order_notes", "Get the notes of an order.")),
        (("save_note", "Save a note."), ("delete_note", "Delete a note.")),
        (("lock_door", "Lock a door."), ("unlock_door", "Unlock a door that is locked.")),
        (("start_timer", "Start the timer."), ("stop_timer", "Stop the timer.")),
        (("cancel_order", "Cancel an order."), ("get_order", "Get an order.")),
        (("set_room_light", "Set the light of a room."), ("set_room_heat", "Set the heat of a room.")),
        (("mark_note_as_read", "Mark a note as read."), ("mark_all_notes_as_read", "Mark all notes as read.")),
        (("get_2fa_code", "Get the second factor."), ("get_code", "Get a file of source code.")),
        (("report_2024", "Sales in 2024."), ("report_2025", "Sales in 2025.")),
    ],
)
def test_siblings_are_distinct(first, second):
    assert pairs(tool(*first, "id"), tool(*second, "id")) == {}


@pytest.mark.parametrize("separator", "_.")
def test_a_first_word_that_names_the_thing_is_no_servers_prefix(separator):
    tools = [
        tool(f"{thing}{separator}{action}", f"{action.title()} {thing}s by name.", "name")
        for thing in ("customer", "supplier")
        for action in ("search", "delete", "update")
    ]
    assert pairs(*tools) == {}


def test_synonyms_of_an_action_are_alike():
    found = pairs(
        tool("get_customer", "Get a customer's record.", "customer_id"),
        tool("fetchCustomerDetails", "Fetch the details of a customer.", "customerId"),
    )
    assert found == {("get_customer", "fetchCustomerDetails"): "the same action on the same thing"}


def test_the_same_job_on_two_servers_is_alike_and_their_other_tools_are_not():
    found = pairs(
        tool("disk__list_directory", "List a directory.", "path"),
        tool("disk__delete_file", "Delete a file.", "path"),
        tool("cloud__list_folder", "Show what a folder holds.", "folder_id"),
        tool("cloud__delete_user", "Delete a user.", "user_id"),
    )
    assert found == {("disk__list_directory", "cloud__list_folder"): "the same job under two prefixes"}


def test_a_general_tool_covers_a_narrow_one():
    found = pairs(
        tool("update_ticket", "Update a ticket.", "ticket_id", "title", "priority", "owner"),
        tool("set_ticket_priority", "Set a ticket's priority.", "ticket_id", "priority"),
        tool("add_ticket_attachment", "Attach a file to a ticket.", "ticket_id", "file"),
    )
    assert found == {("update_ticket", "set_ticket_priority"): "update_ticket covers a narrower job"}


@pytest.mark.parametrize(
    "caveat", ["For old articles, use `search`.", "Do not use it for the knowledge base's old articles."]
)
def test_saying_when_not_to_use_a_tool_tells_a_pair_apart(caveat):
    first = tool("search", "Search old articles in the knowledge base.", "query")
    assert pairs(first, SEARCH_V2)
    assert pairs(first, replace(SEARCH_V2, description=f"{SEARCH_V2.description} {caveat}")) == {}


def test_identical_descriptions_are_found_whatever_the_names_and_spacing():
    (pair,) = find_look_alikes([tool("alpha", "Look it up."), tool("delete_beta", " look  it\nup")])
    assert (pair.identical, pair.score) == (True, 1)


def test_what_is_unknown_absent_or_an_alternative_is_never_identical():
    unknown = (Unresolved("read at run time", Place("a.py")),)
    for changes in {"unresolved": unknown}, {"description": ""}, {"optional": True}, {"name": ""}, {"hosted": True}:
        assert pairs(*(replace(tool(name, "Look it up."), **changes) for name in ("alpha", "beta"))) == {}


def test_descriptions_in_another_script_are_compared():
    assert pairs(tool("alpha", "查询订单。"), tool("beta", "查询订单。"), tool("gamma", "删除用户。")) == {
        ("alpha", "beta"): "identical descriptions"
    }


def test_many_clones_give_one_group_and_no_square_of_pairs():
    found = find_look_alikes([tool(f"tool_{'x' * n}", "Does it.") for n in range(1, 301)])
    assert [len(members(alike)) for alike in group(found)] == [300]
    assert len(found) < 300 * 50


def test_one_job_on_things_that_each_server_alone_has_is_distinct():
    def on(server, thing):
        address = {"properties": {f"{thing}_id": {}}, "required": [f"{thing}_id"]}
        return [
            Tool(name=f"{server}__add_comment", description=f"Add a comment to a {thing}.", parameters=address),
            Tool(name=f"{server}__get_{thing}", description=f"Get a {thing}.", parameters=address),
        ]

    assert pairs(*on("desk", "ticket"), *on("wiki", "page")) == {}
    assert ("desk__add_comment", "help__add_comment") in pairs(*on("desk", "ticket"), *on("help", "ticket"))
