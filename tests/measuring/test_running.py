"""Where code may be named, and what the user hears when it goes wrong."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import geomviz as gv
from geomviz.cli.main import run
from geomviz.core import errors
from geomviz.core.files import File
from geomviz.formats.models import hub_recipe

ROOT = Path(__file__).parents[2]
MARKING = "open('ran', 'w').close()\ndef f(image):\n    return image\n"
PYTHON = shlex.quote(sys.executable)

# Keeps every second pixel, as BGR planes. It reads the PNG's stored blocks, and undoes their filters.
PORT = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
static unsigned char file[1 << 20], z[1 << 20], raw[1 << 20];
static int be(unsigned char *p) { return p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
int main(int argc, char **argv) {
    int n = fread(file, 1, sizeof file, fopen(argv[1], "rb")), w = be(file + 16), h = be(file + 20);
    int m = 0, r = 0;
    for (int i = 8; i < n; i += 12 + be(file + i))
        if (!memcmp(file + i + 4, "IDAT", 4)) memcpy(z + m, file + i + 8, be(file + i)), m += be(file + i);
    for (int i = 2, last = 0, k; !last; i += 5 + k, r += k)
        last = z[i] & 1, k = z[i + 1] | z[i + 2] << 8, memcpy(raw + r, z + i + 5, k);
    int s = 3 * w + 1;
    for (int y = 0; y < h; y++) for (int x = 1; x < s; x++) {
        unsigned char *p = raw + y * s + x;
        int a = x > 3 ? p[-3] : 0, b = y ? p[-s] : 0, c = x > 3 && y ? p[-s - 3] : 0;
        int pa = abs(b - c), pb = abs(a - c), pc = abs(a + b - 2 * c);
        *p += (int[]){0, a, b, (a + b) / 2, pa <= pb && pa <= pc ? a : pb <= pc ? b : c}[raw[y * s]];
    }
    char header[99];
    sprintf(header, "{'descr': '<f4', 'fortran_order': False, 'shape': (3, %d, %d)}", h / 2, w / 2);
    FILE *out = fopen(argv[2], "wb");
    fwrite("\x93NUMPY\1\0\x76\0", 1, 10, out), fprintf(out, "%-117s\n", header);
    for (int c = 2; c >= 0; c--) for (int y = 0; y < h / 2; y++) for (int x = 0; x < w / 2; x++)
        fwrite(&(float){raw[2 * y * s + 6 * x + c + 1] / 255.f}, 4, 1, out);
    puts("done");
    return fclose(out);
}
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])


def refusal(model, **settings):
    with pytest.raises(gv.InputError) as caught:
        gv.crops("60x40", model, settings=settings)
    return str(caught.value)


def test_nothing_that_the_code_prints_spoils_json():
    Path("helper.py").write_text("SIDE = 32\n")
    Path("train.py").write_text(
        "import argparse, ctypes, os, sys\nfrom helper import SIDE\n"
        "argparse.ArgumentParser().parse_args()\nprint('loading')\n"
        "def f(bgr):\n    print('python'); sys.__stdout__.write('raw'); os.write(1, b'fd')\n"
        "    if os.name == 'posix': ctypes.CDLL(None).puts(b'libc')\n    return bgr[:SIDE, :SIDE]\n"
        "if __name__ == '__main__':\n    raise SystemExit('training')\n"
    )
    command = [
        sys.executable,
        "-m",
        "geomviz",
        "crops",
        "60x40",
        "-m",
        "py:train.py:f",
        "--takes",
        "bgr",
        "--json",
    ]
    done = subprocess.run(
        command, capture_output=True, text=True, env={**os.environ, "PYTHONPATH": str(ROOT)}
    )
    assert json.loads(done.stdout)["shape"] == [32, 32, 3]
    assert "loading" in done.stderr and "python" in done.stderr


def test_a_module_and_a_reload_after_an_edit(monkeypatch):
    monkeypatch.delitem(sys.modules, "edited", raising=False)
    for name in ("py:edited:Steps.f", "py:edited.py:Steps.f"):
        Path("edited.py").write_text("class Steps:\n    f = lambda image: image.resize((30, 20))\n")
        model = gv.load_recipe(name)
        assert model.plan_one((60, 40)).resized.at(0) == (30, 20)
        Path("edited.py").write_text("class Steps:\n    f = lambda image: image.resize((20, 30))\n")
        assert model.reloaded().plan_one((60, 40)).resized.at(0) == (20, 30)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("py:code.py", "py:FILE_OR_MODULE:NAME"),
        ("py:absent.py:f", "no file 'absent.py'"),
        ("py:no_such_module:f", "no module 'no_such_module'"),
        ("py:code.py:transfrom", "Did you mean 'transform'"),
        ("py:code.py:SIDE", "cannot be called"),
        ("py:broken.py:f", "SyntaxError while it was imported"),
        ("cmd:./absent {image} {tensor}", "no program './absent'"),
        ("cmd:port {image}", "has no {tensor}"),
        ("cmd:'port {image} {tensor}", "unclosed quote"),
    ],
)
def test_a_wrong_name(name, message):
    Path("code.py").write_text("SIDE = 3\ndef transform(image): ...\n")
    Path("broken.py").write_text("def f(:\n")
    assert message in refusal(name)


def test_an_exception_comes_with_the_size_and_the_users_own_traceback():
    def transform(image):
        return image.shape

    message = refusal(transform)
    assert "AttributeError on an image of 60×40" in message and "takes=" in message
    assert "return image.shape" in message and "calling.py" not in message and "threading" not in message


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda image: sys.exit(0), "called sys.exit on an image of 60×40"),
        (lambda image: None, "returned None on an image of 60×40"),
        (lambda image: "done", "returned str 'done' on an image of 60×40"),
        (lambda image: {"scale": 0.5}, "holds no tensor"),
        (lambda image: image.size, "holds no tensor"),
    ],
)
def test_an_exit_or_a_wrong_type(function, message):
    assert message in refusal(function)


def test_a_function_that_hangs_is_stopped():
    stopped = threading.Event()

    def endless(image):
        try:
            while True:
                pass
        finally:
            stopped.set()

    message = refusal(endless, timeout=0.3)
    assert "did not finish in 0.3 s on an image of 60×40" in message and "in endless" in message
    assert stopped.wait(30)


def test_the_command_gives_status_2_and_refuses_a_stray_takes(capfd):
    Path("code.py").write_text("def f(image):\n    raise SystemExit(0)\n")
    assert run(["crops", "60x40", "-m", "py:code.py:f"]) == 2
    assert run(["crops", "60x40", "-m", "yolo", "--takes", "rgb"]) == 2
    out, err = capfd.readouterr()
    assert not out and "sys.exit" in err and "--takes is for" in err


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_program_in_c():
    Path("port.c").write_text(PORT)
    subprocess.run(["cc", "-o", "my port", "port.c"], check=True)
    model = gv.load_recipe("cmd:'./my port' {image} {tensor}")
    assert model.plan_one((120, 80)).to_model([10, 20, 60, 40]).tolist() == [5, 10, 30, 20]
    assert (model.output.resampler, model.output.channel_order) == ("opencv-nearest", "BGR")


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("print('no camera'); raise SystemExit(3)", "status 3 on an image of 60×40. It printed:\nno camera"),
        ("pass", "wrote no tensor on an image of 60×40"),
        ("import sys; open(sys.argv[2], 'wb').write(bytes(99))", "not a whole .npy file"),
        ("import sys, numpy; numpy.save(sys.argv[2], [print], allow_pickle=True)", "not a whole .npy file"),
    ],
)
def test_a_program_that_fails(script, message):
    Path("port.py").write_text(script)
    assert message in refusal(f"cmd:{PYTHON} port.py {{image}} {{tensor}}")


def test_a_program_gets_no_shell():
    Path("port.py").write_text("import sys; sys.exit(repr(sys.argv[3:]))")
    assert "['>', 'made', '$HOME', '*.py']" in refusal(
        f"cmd:{PYTHON} port.py {{image}} {{tensor}} > made $HOME *.py"
    )
    assert not Path("made").exists()


@pytest.mark.skipif(os.name != "posix", reason="uses a named pipe")
def test_a_program_that_hangs_is_killed_with_its_children():
    os.mkfifo("pipe")
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)
    Path("port.sh").write_text("(echo started; exec sleep 600) > pipe &\nwait\n")
    assert "did not finish in 2 s" in refusal("cmd:sh port.sh {image} {tensor}", timeout=2)
    os.set_blocking(reader, True)
    with os.fdopen(reader) as stream:
        assert stream.read() == "started\n"  # reading ends only once the child is gone


@pytest.mark.parametrize("interface", ["page", "command"])
@pytest.mark.parametrize("name", ["py:code.py:f", f"cmd:{PYTHON} code.py {{image}} {{tensor}}"])
def test_in_the_app_and_past_the_commands_arguments_no_text_names_code(interface, name, monkeypatch):
    Path("code.py").write_text(MARKING)
    monkeypatch.setattr(errors, "interface", interface)
    assert "Only the command line" in refusal(name)
    assert not Path("ran").exists()


@pytest.mark.skipif(os.name != "posix", reason="needs colons in a file's name")
def test_no_file_path_or_hub_id_names_code():
    name = "py:code.py:f"
    Path("code.py").write_text(MARKING)
    gv.save_recipe(gv.load_recipe("yolo"), "saved.json")
    saved = json.loads(Path("saved.json").read_text())
    attempts = [
        lambda: gv.load_recipe(Path(name)),
        lambda: hub_recipe(name, False),
        lambda: gv.load_recipe(File(name, Path("saved.json").read_bytes())).with_settings(imgsz=64),
        lambda: gv.load_recipe(File("model.txt", name.encode())),
        lambda: gv.load_recipe("clip", image_processor_type=name),
        lambda: gv.crops("60x40", boxes=[(1, 2, 3, 4)], read={"model": name}),
        *(
            lambda config=config: gv.load_recipe(
                File("preprocessor_config.json", json.dumps(config).encode())
            )
            for config in (
                {"image_processor_type": name, "auto_map": {"AutoImageProcessor": name}},
                {**saved, "rules": [{"rule": name}]},
                *({**saved, "model": {**saved["model"], key: name}} for key in saved["model"]),
            )
        ),
        lambda: (shutil.copy("saved.json", name), gv.load_recipe(name)),
    ]
    for attempt in attempts:
        try:
            attempt()
        except gv.InputError:
            continue
    assert not Path("ran").exists()
    Path(name).unlink()
    gv.load_recipe(name)
    assert Path("ran").exists()
