import pickle
import random

import pytest

from geomviz.core import texts
from geomviz.core.texts import Numbering, Texts, held

WORDS = ["", "a", "Straße", "猫.jpg", "\udcff.png", "a\0b", "\n", "🐈", *(f"{n:05}.jpg" for n in range(40))]


class Colliding(str):
    __slots__ = ()

    def __hash__(self):
        return len(self) % 2


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(texts, "BLOCK", 4)
    monkeypatch.setattr(texts, "_RECENT", 3)


@pytest.mark.parametrize("total", [0, 3, 4, 5, 8, 21])
def test_texts_answer_as_a_tuple_does(total):
    plain = tuple(WORDS[:total])
    packed = Texts(plain)
    assert (packed, tuple(packed), len(packed)) == (plain, plain, total)
    assert packed != (*plain, "more")
    assert [packed[at] for at in range(-total, total)] == [*plain, *plain]
    assert (packed[2:-3], packed[::-2]) == (plain[2:-3], plain[::-2])
    for outside in (total, total + 9, -total - 1):
        with pytest.raises(IndexError):
            packed[outside]
    assert [packed.pop() for _ in plain] == [*reversed(plain)]


def test_few_texts_are_held_as_a_tuple():
    assert type(held(iter(WORDS[:4]))) is tuple
    assert type(held(iter(WORDS[:5]))) is Texts


@pytest.mark.parametrize("kind", [str, Colliding])
@pytest.mark.parametrize("seed", range(10))
def test_a_numbering_answers_as_a_dictionary_does(kind, seed):
    chance, numbering, expected = random.Random(seed), Numbering(), {}
    for _ in range(150):
        some = list(map(kind, chance.choices(WORDS, k=chance.randrange(6))))
        assert list(map(numbering.find, some)) == list(map(expected.get, some))
        numbers = numbering.add_all(some) if chance.random() < 0.5 else list(map(numbering.add, some))
        assert numbers == [expected.setdefault(word, len(expected)) for word in some]
        while expected and chance.random() < 0.5:
            assert numbering.pop() == expected.popitem()[0]
    assert numbering.texts == tuple(expected)


def test_a_numbering_is_pickled_without_its_hashes():
    again = pickle.loads(pickle.dumps(Numbering(WORDS)))
    assert list(map(again.find, WORDS)) == list(range(len(WORDS)))
