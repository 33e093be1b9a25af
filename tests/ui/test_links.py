from geomviz.ui import links
from geomviz.ui.session import Session


def test_text_too_long_for_an_address_is_left_out_and_the_page_says_so():
    sent, received = Session(params={"diagnose_boxes.file": "1 " * 9000, "audit-read.order": "yx"}), Session()
    links.follow(received, links.link_of(sent))
    assert received.params == {"audit-read.order": "yx"}
    assert ["too long" in notice.text for notice in received.notices] == [True]
