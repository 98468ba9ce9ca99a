"""Puts the routes, the guard and the error pages together."""

from collections.abc import Callable
from http import HTTPStatus

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send

from portqueue import Clients, InvalidOptionsError, InvalidPayloadError, PortQueue, PortQueueError

from ._actions import Actions, go_back
from ._guard import Guard
from ._job_page import JobPages
from ._lists import JobLists
from ._outcome import Outcome
from ._pages import Pages
from ._render import link, render
from ._search import Search


async def _error_page(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        if error.status_code == HTTPStatus.METHOD_NOT_ALLOWED and "back" in request.query_params:
            # A login page sends the browser on to the address that it had been posting to.
            return go_back(request, Outcome("Nothing changed, as you had to log in first.", "partly"))
        status, message = HTTPStatus(error.status_code), error.detail
    else:
        bad_input = isinstance(error, InvalidOptionsError | InvalidPayloadError)
        status, message = HTTPStatus.BAD_REQUEST if bad_input else HTTPStatus.SERVICE_UNAVAILABLE, str(error)
    return render(request, "error", status, title=status.phrase, message=message)


def _with_whole_path(app: ASGIApp) -> ASGIApp:
    """`FastAPI(root_path=...)` and some servers leave the root out of the path, which breaks mounts."""

    async def call(scope: Scope, receive: Receive, send: Send) -> None:
        root = scope.get("root_path", "")
        if scope["type"] == "http" and not f"{scope['path']}/".startswith(f"{root}/"):
            scope = {**scope, "path": scope.get("app_root_path", root) + scope["path"]}
        await app(scope, receive, send)

    return call


def build(pq: PortQueue, authorize: Callable[[Request], object], *, read_only: bool) -> Starlette:
    pages, jobs, actions = Pages(pq), JobPages(pq), Actions(pq)
    app = Starlette(
        routes=[
            Route("/", pages.overview),
            Route("/jobs", JobLists(pq).page),
            Route("/jobs/{job_id}", jobs.page),
            Route("/jobs/{job_id}/{relation}", jobs.related),
            Route("/find", Search(pq).page),
            Route("/tasks", pages.tasks),
            Route("/groups", pages.groups),
            Route("/failures", pages.failures),
            Route("/schedules", pages.schedules),
            Route("/instances", pages.instances),
            Route("/actions/job/{verb}", actions.change_job, methods=["POST"]),
            Route("/actions/jobs/{verb}", actions.change_jobs, methods=["POST"]),
            Route("/actions/chosen/{verb}", actions.change_chosen, methods=["POST"]),
            Route("/actions/message/send", actions.send, methods=["POST"]),
            Route("/actions/failures/retry", actions.retry_failures, methods=["POST"]),
            Route("/actions/{kind}/{verb}", actions.pause_or_resume, methods=["POST"]),
            Mount("/static", StaticFiles(packages=[(__package__, "static")])),
        ],
        middleware=[
            Middleware(_with_whole_path),
            Middleware(Guard, authorize=authorize, read_only=read_only),
        ],
        exception_handlers={HTTPException: _error_page, PortQueueError: _error_page},
    )
    app.state.read_only, app.state.client_name, app.state.client_names = read_only, None, ()
    return app


def build_for_several(
    clients: Clients, authorize: Callable[[Request], object], *, read_only: bool
) -> Starlette:
    names, mounts = list(clients), []
    for name, client in clients.items():
        app = build(client, authorize, read_only=read_only)
        app.state.client_name, app.state.client_names = name, names
        mounts.append(Mount(f"/{name}", app))

    async def lead_on(request: Request) -> Response:
        if (name := request.path_params["name"] or names[0]) not in clients:
            return PlainTextResponse("No client has that name.\n", HTTPStatus.NOT_FOUND)
        return RedirectResponse(link(request, f"{name}/"))

    guard = Middleware(Guard, authorize=authorize, read_only=read_only)
    return Starlette(
        routes=[*mounts, Route("/{name:path}", lead_on, middleware=[guard])],
        middleware=[Middleware(_with_whole_path)],
    )
