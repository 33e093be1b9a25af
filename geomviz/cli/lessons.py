"""`geomviz lessons`."""

import click
import msgspec

from geomviz.cli.commands import json_flag
from geomviz.cli.printing import print_json, print_table
from geomviz.lessons.course import CLASS_OF, LESSONS


@click.command()
@json_flag
def command(as_json: bool) -> None:
    """List the lessons, each with its link in the app."""
    if as_json:
        rows = [
            {"title": one.title, "url": one.url, "symptom": one.symptom, "class": CLASS_OF[one]}
            for one in LESSONS
        ]
        print_json(msgspec.json.encode({"lessons": rows}))
        return
    columns = {"Lesson": [one.title for one in LESSONS], "Link": [one.url for one in LESSONS]}
    print_table("Run geomviz and open /lessons, or add a link to the app's address", columns, len(LESSONS))
