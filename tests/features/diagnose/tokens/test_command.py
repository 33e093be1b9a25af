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
