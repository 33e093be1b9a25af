import pytest

from geomviz.core.files import File
from geomviz.workspace.intake import received
from geomviz.workspace.kinds import kind_of
from geomviz.workspace.state import Workspace


@pytest.mark.parametrize(
    "beside", ['"by": "me"', '"size": [40, 20]', '"names": ["a"]', '"categories": [{"id": 1, "name": "a"}]']
)
def test_boxes_of_unknown_format_wait_for_their_columns_whatever_is_beside_them(beside):
    file = File("mine.json", f'{{{beside}, "things": [{{"area": [5, 6, 99, 9]}}]}}'.encode())
    workspace, _ = received(Workspace(), [file])
    assert workspace.with_reading(columns="xyxy=area").boxes.xyxy.tolist() == [[5, 6, 99, 9]]


def test_a_dat_file_is_told_by_its_content():
    assert kind_of(File("a.dat", b"10 20 50 80 cup\n")) == "boxes"
    assert kind_of(File("a.dat", bytes(range(256)))) == "dump"
