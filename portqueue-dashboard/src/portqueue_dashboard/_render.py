"""Turns a template into a response."""

import secrets
from datetime import datetime
from functools import partial
from urllib.parse import quote, unquote, urlencode

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from portqueue import JobPreview, JobSnapshot, JobStatus

from . import _formats, _outcome
from ._guard import TOKEN
from ._selection import STATUSES, as_number
from ._verbs import VERBS

_templates = jinja2.Environment(
    loader=jinja2.PackageLoader(__package__),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_templates.filters.update(_formats.FILTERS)
_templates.globals.update(JobStatus=JobStatus, STATUSES=STATUSES, VERBS=VERBS, TOKEN=TOKEN)


def _with_query(path: str, query: dict[str, object]) -> str:
    given = {name: value for name, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def link(request: Request, path: str, /, **query: object) -> str:
    """Return a link with no scheme or host, which therefore holds behind any proxy."""
    return _with_query(quote(f"{request.scope.get('root_path', '').rstrip('/')}/{path}"), query)


def _drawn_at(as_of: datetime | None, *shown: JobPreview | JobSnapshot) -> str:
    """A job may have been added while the page was being read. That is no change since it was shown."""
    return f"&as_of={as_number(max([as_of, *(job.created_at for job in shown)]))}" if as_of else ""


def render(
    request: Request, page: str, status_code: int = 200, /, *, as_of: datetime | None = None, **values: object
) -> Response:
    """`as_of` is a time from before the page's reads. Its actions leave alone what has changed since."""
    home, token = link(request, ""), request.cookies.get(TOKEN) or secrets.token_urlsafe()
    path, query = request.scope["path"].removeprefix(unquote(home)), dict(request.query_params)
    query.pop("whole", None)
    outcome = _outcome.waiting(request)
    html = _templates.get_template(f"{page}.html").render(
        {"refreshes": request.method == "GET", "searched": ""} | values,
        page=page,
        status_code=int(status_code),
        link=partial(link, request),
        back=_with_query("" if page == "overview" else path, {**query}),
        whole=link(request, path, **query, whole=1),
        as_of=as_of,
        drawn_at=partial(_drawn_at, as_of),
        token=token,
        outcome=outcome,
        read_only=request.app.state.read_only,
        client_name=request.app.state.client_name,
        client_names=request.app.state.client_names,
        above=home.rstrip("/").rpartition("/")[0],
    )
    response = HTMLResponse(html, status_code, {"Cache-Control": "no-store"})
    if outcome:
        _outcome.clear(response, home)
    if token != request.cookies.get(TOKEN):
        secure = request.scope.get("scheme") == "https"
        response.set_cookie(TOKEN, token, path=home, secure=secure, httponly=True)
    return response
