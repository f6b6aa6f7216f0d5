"""Refactorings that put something between a program and its library's call."""

import ast
import textwrap
from functools import partial

from tests.cases.refactoring.program import FUNCTIONS, SDKS, bound, expression, sdk_of

SMALL_REQUESTS = {
    ".messages.create": "model='claude-haiku-4-5', max_tokens=50, messages=[{'role': 'user', 'content': TEXT}]",
    ".chat.completions.create": "model='gpt-4.1-mini', messages=[{'role': 'user', 'content': TEXT}]",
    ".responses.create": "model='gpt-4.1-mini', input=TEXT",
    ".converse": "modelId='amazon.nova-lite-v1:0', messages=[{'role': 'user', 'content': [{'text': TEXT}]}]",
    ".models.generate_content": "model='gemini-2.5-flash', contents=TEXT",
}
RETRY = """
import functools, time

def retrying(attempts):
    def decorate(function):
        @functools.wraps(function)
        {define} attempt(*args, **kwargs):
            for number in range(attempts):
                try:
                    return {wait}function(*args, **kwargs)
                except ConnectionError:
                    if number == attempts - 1:
                        raise
                    time.sleep(2**number)
        return attempt
    return decorate
"""


class Send:
    """A library's call, and the pieces of source for a function that makes it on the caller's behalf."""

    def __init__(self, program, call, *, by_name=True):
        self.program, self.call, self.sdk = program, call, sdk_of(call)
        is_awaited = isinstance(program.above(call)[0], ast.Await)
        self.define, self.wait = ("async def", "await ") if is_awaited else ("def", "")
        positional = [f"given_{number}" for number in range(len(call.args))]
        named = [x.arg for x in call.keywords if x.arg and by_name]
        rest = ["**options"] * (len(named) < len(call.keywords))
        self.parameters = ", ".join([*positional, *named, *rest])
        self.arguments = ", ".join([*positional, *(f"{name}={name}" for name in named), *rest])
        if self.sdk:
            self.imports, self.new_client = SDKS[self.sdk][0], SDKS[self.sdk][1 + is_awaited]
        else:
            self.imports = next(ast.unparse(node) for node, x in program.imports() if bound(x) == call.func.id)

    def function(self, name, callee, first=""):
        return f"{self.define} {name}({first}{self.parameters}):\n    return {self.wait}{callee}{self.arguments})\n"

    def add(self, stem, source):
        """Adds a module, whose calls stand for the one that was moved."""
        name, tree = self.program.add(stem, source)
        for statement in ast.walk(tree):
            if isinstance(statement, ast.Return):
                statement.origin = self.call.origin
                for node in ast.walk(statement):
                    node.origin = self.call.origin
        return name, tree

    def client(self):
        node = self.call.func
        for _ in range(self.sdk.count(".")):
            node = node.value
        return node

    def move(self, layers):
        """Moves the call behind functions in other files, and returns the outermost one's module and definition."""
        first, imports = ("client, ", "") if self.sdk else ("", self.imports)
        callee = f"client{self.sdk}(" if self.sdk else f"{self.call.func.id}("
        for _ in range(layers):
            name = self.program.fresh("forward")
            module, tree = self.add("layer", f"{imports}\n{self.function(name, callee, first)}")
            imports, callee = f"from {module} import {name}", f"{name}({first}"
        self.call.args[:0] = [self.client()] if self.sdk else []
        self.call.func = expression(name)
        self.program.import_at(self.call, imports)
        return module, tree.body[-1]


def behind_layers(program, layers):
    for call in program.sends():
        Send(program, call).move(layers)


def retry_decorator(program):
    for call in filter(sdk_of, program.sends()):
        send = Send(program, call)
        _, function = send.move(1)
        module, _ = program.add("patience", RETRY.format(define=send.define, wait=send.wait))
        function.decorator_list.append(expression("retrying(3)"))
        program.import_at(function, f"from {module} import retrying")


def retry_library(program):
    for call in filter(sdk_of, program.sends()):
        _, function = Send(program, call).move(1)
        function.decorator_list.append(expression("tenacity.retry(stop=tenacity.stop_after_attempt(3))"))
        program.import_at(function, "import tenacity")


def further_callers(program):
    """Each sends one short request of its own, which has no fault. Their files sort first."""
    for call in list(filter(sdk_of, program.sends()))[:1]:
        send = Send(program, call, by_name=False)
        module, function = send.move(1)
        for number in range(12):
            request = SMALL_REQUESTS[send.sdk].replace("TEXT", f"f'Give {number + 2} words for this: {{text}}'")
            source = f"""
                {send.imports}
                from {module} import {function.name}
                {send.define} {program.fresh("chore")}(text):
                    return {send.wait}{function.name}({send.new_client}, {request})
            """
            program.add("a_chore", source)


def through_partial(program):
    for call in program.sends():
        name, half = program.fresh("prepared"), len(call.keywords) // 2
        (binding,) = ast.parse(f"{name} = functools.partial()").body
        binding.value.args, binding.value.keywords = [call.func, *call.args], call.keywords[:half]
        binding.origin = call.origin
        call.func, call.args, call.keywords = expression(name), [], call.keywords[half:]
        program.insert_before(call, [binding])
        program.import_at(call, "import functools")


def injected(program, kind):
    """The call moves to a provider with a client of its own, which is handed down from the program's start."""
    for call in filter(sdk_of, program.sends()):
        send, name = Send(program, call), program.fresh("backend")
        method, face, maker = map(program.fresh, ("deliver", "Backend", "Vendor"))
        if kind == "function":
            source = f"{send.imports}\n{send.function(maker, f'{send.new_client}{send.sdk}(')}"
            call.func, face, made, faces = expression(name), None, maker, ""
        else:
            module, _ = program.add("interface", _interface(send, kind, face, method))
            faces = f"from {module} import {face}"
            source = (
                f"{send.imports}\n{faces}\nclass {maker}({face if kind == 'ABC' else ''}):\n"
                f"    def __init__(self):\n        self.link = {send.new_client}\n"
            ) + textwrap.indent(send.function(method, f"self.link{send.sdk}(", "self, "), "    ")
            call.func, made = expression(f"{name}.{method}"), f"{maker}()"
        module, _ = send.add("vendor", source)
        _hand_down(program, call, name, (face, faces), (made, f"from {module} import {maker}"))


def _interface(send, kind, face, method):
    return f"""
        from abc import ABC, abstractmethod
        from typing import Protocol
        class {face}({kind}):
            {"@abstractmethod" if kind == "ABC" else ""}
            {send.define} {method}(self, {send.parameters}): ...
    """


def _hand_down(program, use, name, declared, made):
    function = program.function_of(use)
    if function and any(x.arg == name for x in function.args.kwonlyargs):
        return
    if not (callers := function and _callers(program, function)):
        program.insert_before(use, ast.parse(f"{name} = {made[0]}").body)
        program.import_at(use, made[1])
        return
    function.args.kwonlyargs.append(ast.arg(name, declared[0] and expression(declared[0])))
    function.args.kw_defaults.append(None)
    program.import_at(function, declared[1])
    for caller in callers:
        caller.keywords.append(ast.keyword(name, expression(name)))
        _hand_down(program, caller, name, declared, made)


def _callers(program, function):
    """Empty unless the function is the only one of its name, and is only ever called directly."""
    libraries = program.library_names()
    uses = [x for x in program.nodes(ast.Name) if x.id == function.name] + [
        x for x in program.nodes(ast.Attribute) if x.attr == function.name and ast.unparse(x.value) not in libraries
    ]
    calls = [x for x in program.nodes(ast.Call) if x.func in uses]
    is_alone = [x.name for x in program.nodes(*FUNCTIONS)].count(function.name) == 1
    return calls if is_alone and len(calls) == len(uses) and not function.decorator_list else []


SENDING = {
    "further callers": further_callers,
    "one layer": partial(behind_layers, layers=1),
    "five layers": partial(behind_layers, layers=5),
    "retry decorator": retry_decorator,
    "tenacity": retry_library,
    "injected ABC": partial(injected, kind="ABC"),
    "injected Protocol": partial(injected, kind="Protocol"),
    "injected function": partial(injected, kind="function"),
    "partial": through_partial,
}
