"""Every selector that relies on Streamlit's own markup, which any of its releases may change.

A style sheet names one as `$MAIN`. The `st-key-` classes are not here: Streamlit documents those.
"""

from string import Template

APP = '[data-testid="stApp"]'
MAIN = '[data-testid="stMain"]'
PAGE = '[data-testid="stMainBlockContainer"]'
STACK = '[data-testid="stVerticalBlock"]'
ROW = '[data-testid="stHorizontalBlock"]'
COLUMN = '[data-testid="stColumn"]'
ELEMENT = ".stElementContainer"
WRAPPER = '[data-testid="stLayoutWrapper"]'
POPOVER = '[data-testid="stPopoverBody"]'
POPOVER_BUTTON = '[data-testid="stPopoverButton"]'
MENU_LINK = '[data-testid="stSidebarNavLink"]'
MENU_OPEN = '[data-testid="stExpandSidebarButton"]'
MENU_CLOSE = '[data-testid="stSidebarCollapseButton"] button'

RUNNING = '[data-test-script-state="running"]'
NOT_AT_REST = '[data-test-script-state]:not([data-test-script-state="notRunning"])'
DISCONNECTED = '[data-test-connection-state]:not([data-test-connection-state="CONNECTED"])'
MAY_BE_STALE = "[data-stale]"
STATUS = '[data-testid="stStatusWidget"]'
SKELETON = '[data-testid="stSkeleton"]'
EXCEPTION = '[data-testid="stException"]'

LABEL = '[data-testid="stWidgetLabel"]'
TOGGLE = '[data-testid="stCheckbox"]'
ICON = '[data-testid="stIconMaterial"]'
TEXT = '[data-testid="stText"]'
CODE = '[data-testid="stCode"]'
IMAGE = '[data-testid="stImageContainer"] img'
TABLE = '[data-testid="stDataFrame"]'
TABLE_CELLS = ".dvn-scroller"


def filled(css: str) -> str:
    """The style sheet with each `$NAME` replaced by its selector."""
    return Template(css).substitute(globals())
