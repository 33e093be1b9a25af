"""The route by which a tab sends files to its own session, and their way into the workspace."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from geomviz.core.errors import InputError
from geomviz.ui.session import Session, live
from geomviz.workspace.inbox import TOO_MUCH

KEY_HEADER = "X-Geomviz-Key"
"""Not the address, which proxies log. A page of another site cannot send a header of ours."""


async def _receive(request: Request) -> Response:
    if not (session := live.get(request.headers.get(KEY_HEADER, ""))):
        return PlainTextResponse("The server no longer knows this tab. Reload the page.", 403)
    body, room = bytearray(), session.inbox.room()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > room:
                return PlainTextResponse(TOO_MUCH, 413)
        session.inbox.add(body)
    except (InputError, ClientDisconnect) as error:
        return PlainTextResponse(str(error), 400)
    return Response(status_code=204)


def take_in(session: Session) -> None:
    """Each delivery that has arrived whole is one step."""
    with session.lock:
        for delivery in session.inbox.take():
            from geomviz.workspace.intake import received
            from geomviz.workspace.saved import SUFFIX

            batch = delivery.batch
            session.workspace, notices = received(
                session.workspace, delivery.files, batch.to, batch.headers_only
            )
            session.notices += notices
            session.commit(next((f"opening {f.name}" for f in delivery.files if f.name.endswith(SUFFIX)), ""))


# Any prefix matches, so the tab's relative address works under a base path too.
ROUTES = [Route("/{base:path}geomviz-files", _receive, methods=["POST"])]
