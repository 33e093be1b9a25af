"""Links that version 0.1.0 wrote into the address bar."""

import pytest
from sweeps import sampled

LINKS = {
    # 2 × 200 + 3 × 20 + 4
    "/layout?layout_tensor.shape=1%2C3%2C10%2C20&layout.element=0%2C2%2C3%2C4": "= 464",
    "/compare?compare.view=sizes&compare_map.max_width=100&compare_map.max_height=50": (
        "--max-width 100 --max-height 50"
    ),
    "/diagnose?image=3840x2160&diagnose.symptom=tokens&diagnose.got=1222": "--model qwen2.5-vl --got 1222",
    "/diagnose?image=1920x1080&diagnose.numbers=%5B%5B300%2C+570%2C+900%2C+1020%5D%5D"
    "&diagnose_boxes.truth=290%2C160%2C910%2C590&diagnose.with_model=true": (
        "'[[300, 570, 900, 1020]]' --image 1920x1080 --model yolo --truth 290,160,910,590"
    ),
    "/diagnose?diagnose.symptom=tensor&diagnose_dump.example=means&diagnose_dump.compare=true": (
        "example:means --image example:coffee --model yolo"
    ),
    "/window?image=224x224&window.kernel=3&window.mode=convolution&pyramid.levels=3": (
        "--mode convolution --kernel 3"
    ),
    "/boxes?boxes.im_info=400%2C600%2C1%2C400%2C600%2C1.5&boxes.lod=0%2C3%2C5": (
        "--im-info 400,600,1,400,600,1.5 --lod 0,3,5"
    ),
    "/audit?model=clip&audit.min_side=20.0": "--model clip --min-side 20.0",
}


@pytest.mark.parametrize(("link", "expected"), sampled(LINKS.items(), len(LINKS)))
def test_it_opens_whole(app, link, expected):
    app.open(link)
    assert not app.page.locator(".st-key-notices").count()
    (app if link.startswith("/layout") else app.tab("Code")).shows(expected)
