"""What is checked: something that answers a test image with a tensor, and can give an account of it."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from geomviz.core.errors import InputError
from geomviz.differences.account import Account
from geomviz.differences.aspects import name_of
from geomviz.measuring.failures import CodeRaised
from geomviz.measuring.patterns import Size
from geomviz.measuring.recipe import MeasuredRecipe
from geomviz.pixels.photo import Photo
from geomviz.recipes.recipe import Recipe


@dataclass(frozen=True, eq=False)
class Answer:
    tensor: NDArray[Any]
    dtype: str
    tokens: Mapping[str, int] = field(default_factory=dict)


class Subject(ABC):
    name: str

    @abstractmethod
    def answer(self, photo: Photo) -> Answer | str:
        """Text is the reason for which it refuses the image."""

    @abstractmethod
    def account(self, size: Size) -> Account | str:
        """Text is the reason for which there is none."""


def known(account: Account | str) -> Account | None:
    return None if isinstance(account, str) else account


class Model(Subject):
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.name = recipe, name_of(recipe)

    @property
    def is_code(self) -> bool:
        return isinstance(self.recipe, MeasuredRecipe)

    def answer(self, photo: Photo) -> Answer | str:
        if isinstance(self.recipe, MeasuredRecipe):
            try:
                returned = self.recipe.run(photo.image().copy())
            except CodeRaised as error:
                return str(error)
            tokens = {"image": returned.tokens[0]} if returned.tokens else {}
            return Answer(returned.tensor.copy(), returned.dtype, tokens)  # it may fill the same buffer again
        if isinstance(account := self.account(photo.size), str):
            return account
        return Answer(self.recipe.tensor(photo), account.dtype, account.tokens)

    def account(self, size: Size) -> Account | str:
        try:
            return Account.of(self.recipe, size)
        except InputError as error:
            return str(error)
