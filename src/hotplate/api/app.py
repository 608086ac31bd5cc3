"""The ASGI application."""

from __future__ import annotations

import importlib

from fastapi import Depends, FastAPI
from fastapi.routing import iter_route_contexts
from starlette.types import ASGIApp

from hotplate.api import errors, guards, heat, monitoring, openapi
from hotplate.api.cfn.endpoint import create_cfn_app
from hotplate.api.console import ConsoleApart
from hotplate.api.guest import GuestsApart, create_guest_app
from hotplate.api.methods import AllowedMethods
from hotplate.api.metrics import Metrics
from hotplate.api.own import changes, reference, stacks
from hotplate.api.requests import Observed
from hotplate.service.server import Server


def create_app(server: Server) -> FastAPI:
    app = _App(
        openapi_url=None, redirect_slashes=False, dependencies=[Depends(guards.refuse_foreign)]
    )
    app.state.server, app.state.metrics = server, Metrics(server)
    errors.install(app)
    heats = [importlib.import_module(f"{heat.__name__}.{name}") for name in heat.ROUTERS]
    for module in (*heats, stacks, changes, reference, monitoring, openapi):
        app.include_router(module.router)
    return app


def create_worker_app(server: Server) -> FastAPI:
    app = FastAPI(openapi_url=None, redirect_slashes=False)
    app.state.server, app.state.metrics = server, Metrics(server)
    app.include_router(monitoring.router)
    return app


class _App(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        routes = list(iter_route_contexts(self.routes))
        users = AllowedMethods(super().build_middleware_stack(), routes)
        guests = create_guest_app(self.state.server.guests)
        actions = create_cfn_app(self.state.server)
        others = GuestsApart(users, guests, actions)
        return Observed(ConsoleApart(others, self.state.server), self.state.metrics)
