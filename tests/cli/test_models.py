import json

from geomviz.cli.main import run


def printed(capsys, *arguments):
    assert run(list(arguments)) == 0
    return capsys.readouterr().out


def test_an_image_adds_its_cost_to_every_preset(capsys):
    rows = json.loads(printed(capsys, "models", "--image", "1280x720", "--json"))["models"]
    by_name = {row["name"]: row for row in rows}
    assert (by_name["qwen2.5-vl"]["tokens"], by_name["internvl"]["grid"]) == (1196, [2, 4])
    assert (by_name["yolo"]["tokens"], by_name["yolo"]["padding_share"]) == (None, 280 / 640)


def test_the_table_is_whole_and_says_who_refuses(capsys):
    table = printed(capsys, "models", "--image", "3000x1")
    assert "trocr" in table
    assert "detr refuses it" in table
