"""Code that is named by text: `py:FILE_OR_MODULE:NAME` and `cmd:PROGRAM {image} {tensor}`.

This is the only way from text to running code. The import linter lets two modules use it: the command, for
its own arguments, and `load_recipe`, for a string that a Python program passes.
"""

import os
import sys
from dataclasses import dataclass, field
from functools import reduce
from importlib import import_module, invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from geomviz.core.errors import InputError, quoted, unknown
from geomviz.measuring import Takes
from geomviz.measuring.calling import guarded
from geomviz.measuring.code import Code, Function, checked_takes
from geomviz.measuring.failures import CodeError, CodeRaised
from geomviz.measuring.objects import function_of, is_code
from geomviz.measuring.programs import Program
from geomviz.measuring.returned import Returned

if TYPE_CHECKING:
    from PIL.Image import Image

_IMPORT_PATIENCE = 4
"""Importing torch takes far longer than one call."""


def code_named(text: str, takes: str | None) -> Code:
    """Nothing runs until it is loaded or called."""
    kind, _, rest = text.partition(":")
    if kind == "cmd":
        return Program.of(text, rest)
    home, _, attribute = rest.rpartition(":")
    if not home or not all(part.isidentifier() for part in attribute.split(".")):
        raise InputError(f"{quoted(text, 200)} names no function. Write it as py:FILE_OR_MODULE:NAME.")
    is_file = home.endswith(".py") or not all(part.isidentifier() for part in home.split("."))
    if is_file and not Path(home).expanduser().is_file():
        raise InputError(f"There is no file {quoted(home, 200)}. Check the path in {quoted(text, 200)}.")
    return Named(
        text, Path(home).expanduser().absolute() if is_file else home, attribute, checked_takes(takes)
    )


@dataclass(eq=False)
class Named(Code):
    name: str
    home: Path | str
    attribute: str
    takes: Takes | None
    again: bool = False
    """Whether to read a module anew that was imported before."""
    _function: Function | None = field(default=None, init=False)

    def run(self, image: "Image", seed: int, timeout: float) -> Returned:
        return self._loaded(timeout).run(image, seed, timeout)

    def load(self, timeout: float) -> None:
        self._loaded(timeout)

    def reloaded(self) -> "Named":
        return Named(self.name, self.home, self.attribute, self.takes, again=True)

    def __reduce__(self) -> tuple[Any, ...]:
        return Named, (self.name, self.home, self.attribute, self.takes)

    def _loaded(self, timeout: float) -> Function:
        if self._function is None:
            arguments, sys.argv = sys.argv, [str(self.home)]  # a script's own parser must not see ours
            try:
                module = guarded(self._module, self.name, "while it was imported", timeout * _IMPORT_PATIENCE)
            except CodeRaised as error:  # no image is to blame
                raise CodeError(*error.args) from error.__cause__
            finally:
                sys.argv = arguments
            if module is None:
                remedy = "Give a file, as in py:train.py:NAME, or install geomviz beside the module."
                raise InputError(f"There is no module {quoted(self.home)}. {remedy}")
            self._function = function_of(self._found_in(module), self.takes, self.name)
        return self._function

    def _module(self) -> ModuleType | None:
        """As when Python runs it, the code can import its neighbours, and what is in the current folder."""
        folders = [self.home.parent] if isinstance(self.home, Path) else []
        sys.path[:0] = [name for name in map(os.fspath, (*folders, Path.cwd())) if name not in sys.path]
        invalidate_caches()
        if self.again:
            _forget_modules([*folders, Path.cwd()])
        if isinstance(self.home, Path):
            return _executed(self.home, f"_geomviz_{self.home.stem}")
        if self.home not in sys.modules and not find_spec(self.home.partition(".")[0]):
            return None
        module = import_module(self.home)
        if self.again and module.__file__:
            return _executed(Path(module.__file__), module.__name__, module.__package__)
        return module

    def _found_in(self, module: ModuleType) -> object:
        try:
            return reduce(getattr, self.attribute.split("."), module)
        except AttributeError as error:
            public = [name for name, value in vars(module).items() if is_code(value) and name[0] != "_"]
            raise unknown(f"name in {Path(self.home).name}:", self.attribute, public[:30]) from error


def _forget_modules(folders: list[Path]) -> None:
    """The user's own modules are imported anew, as the edit may be in one of them. Libraries stay."""
    for name, module in [*sys.modules.items()]:
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if not isinstance(file, str) or name.partition(".")[0] in ("geomviz", "__main__"):
            continue
        # Only what is imported from the folder itself: an environment may lie inside it.
        tops = (folder / name.partition(".")[0] for folder in folders)
        if any(
            file == f"{top}.py" or (file.endswith(".py") and Path(file).is_relative_to(top)) for top in tops
        ):
            del sys.modules[name]


def _executed(path: Path, name: str, package: str | None = None) -> ModuleType:
    """From its source: cached bytecode misses an edit that is made within the second."""
    module = sys.modules[name] = ModuleType(name)
    module.__file__, module.__package__ = str(path), package
    exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    return module
