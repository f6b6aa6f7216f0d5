import click

from toolcost.cli.output import Output, output_options


@click.command("explain")
@click.argument("rule", required=False)
@output_options("text", "json")
def command(rule: str | None, output: Output) -> None:
    """List the rules, or explain one."""
    from toolcost.jobs.explain import rules_to_explain
    from toolcost.report.explain import render

    rules = rules_to_explain(rule)
    output.write(lambda format_name: render(rules, format_name, in_full=rule is not None))
