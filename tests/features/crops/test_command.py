import json

from geomviz.cli.main import run


def test_the_nearest_jump_is_printed_and_in_the_json(capsys):
    arguments = ["crops", "633x633", "--model", "internvl"]
    assert run(arguments) == 0
    assert "from 256 to 1,280 tokens" in capsys.readouterr().out
    assert run([*arguments, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["nearest_jump"]["new"] == 1280
