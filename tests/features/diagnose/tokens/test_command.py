import json

from geomviz.cli.main import run


def test_a_config_file_is_named_in_the_causes(capsys, tmp_path):
    config = tmp_path / "preprocessor_config.json"
    config.write_text('{"image_processor_type": "Qwen2VLImageProcessor", "max_pixels": 12845056}')
    assert run(["diagnose", "tokens", "3840x2160", "--model", str(config), "--got", "1222", "--json"]) == 0
    first = json.loads(capsys.readouterr().out)["causes"][0]
    assert (first["model"], first["settings"]) == (str(config), {"max_pixels": 1003520})


def test_a_message_without_counts_is_refused(capsys):
    assert run(["diagnose", "tokens", "640x480", "--model", "pixtral", "--got", "it broke"]) == 2
    assert "Cannot find the token counts" in capsys.readouterr().err


def test_the_printed_program_gives_the_count_with_ones_own_config(tmp_path, capsys):
    config = tmp_path / "preprocessor_config.json"
    config.write_text('{"image_processor_type": "Qwen2VLImageProcessor", "max_pixels": 602112}')
    assert run(["diagnose", "tokens", "1920x1080", "--model", str(config), "--got", "1222"]) == 0
    exec(capsys.readouterr().out.partition("# Cause 1, as a program")[2], scope := {})
    assert scope["recipe"].plan([(1920, 1080)]).tokens[0] == 26 * 47
