"""Failures as Heat's clients expect them: they print `error.message`, and some read its `type`."""

from __future__ import annotations

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from hotplate import problems
from hotplate.api.wording import in_heats_words
from hotplate.cloud.errors import CloudError
from hotplate.service.signals import TooFrequent
from hotplate.store.errors import StoreError

_log = logging.getLogger(__name__)

_NOT_FOUND = {"resource": "ResourceNotFound", "resource type": "EntityNotFound"}
_REFUSALS: tuple[tuple[type[problems.BadInput], int, str], ...] = (
    (TooFrequent, 429, "RequestLimitExceeded"),
    (problems.Busy, 409, "ActionInProgress"),
    (problems.Protected, 409, "StackProtected"),
    (problems.Forbidden, 403, "Forbidden"),
    (problems.NotSupported, 400, "NotSupported"),
    (problems.WrongState, 400, "NotSupported"),
)


class ApiError(Exception):
    def __init__(
        self,
        status: int,
        type: str,
        message: str,
        explanation: str | None = None,
        *,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.explanation = explanation
        self.status, self.type, self.message, self.headers = status, type, message, headers


def bad_request(message: str) -> ApiError:
    """The request itself is malformed, whatever its template says."""
    return ApiError(400, "HTTPBadRequest", message)


def no_such_stack(name: str) -> ApiError:
    return ApiError(404, "EntityNotFound", f"The Stack ({name}) could not be found.")


def error_response(error: ApiError) -> Response:
    return JSONResponse(error_document(error), error.status, error.headers)


def error_document(error: ApiError) -> dict[str, Any]:
    status = HTTPStatus(error.status)
    return {
        "code": status.value,
        "title": status.phrase,
        "explanation": _encodable(error.explanation or f"{status.description or status.phrase}."),
        "error": {"type": error.type, "message": _encodable(error.message), "traceback": None},
    }


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def as_api_error(error: Exception) -> ApiError:
    match error:
        case ApiError():
            return error
        case problems.BadInput():
            return _refusal(error)
        case HTTPException():
            phrase = HTTPStatus(error.status_code).phrase
            kind = f"HTTP{phrase.replace(' ', '')}"
            return ApiError(error.status_code, kind, f"{error.detail}.", headers=error.headers)
        case RequestValidationError():
            faults = (f"{fault['loc'][-1]}: {fault['msg']}." for fault in error.errors())
            return bad_request(" ".join(faults))
        case CloudError():
            return ApiError(502, "CloudError", str(error))
        case StoreError():
            # Its text names the operator's files.
            _log.error("%s", error)
            return ApiError(503, "StoreError", "The server cannot use its store. Its log says why.")
        case problems.HotplateError():
            return ApiError(503, "ServiceUnavailable", str(error))
    return ApiError(500, "InternalError", "The server failed. Its log has the cause.")


def install(app: FastAPI) -> None:
    async def answer(_: Request, error: Exception) -> Response:
        return error_response(as_api_error(error))

    known = (ApiError, problems.HotplateError, HTTPException, RequestValidationError)
    for kind in (*known, Exception):
        app.add_exception_handler(kind, answer)


def _refusal(error: problems.BadInput) -> ApiError:
    if isinstance(error, problems.NameTaken):
        return ApiError(409, "StackExists", f"The Stack ({error.name}) already exists.")
    if isinstance(error, problems.NotFound):
        if error.what == "stack":
            return no_such_stack(error.name)
        return ApiError(404, _NOT_FOUND.get(error.what, "NotFound"), str(error))
    for refusal, status, name in _REFUSALS:
        if isinstance(error, refusal):
            return ApiError(status, name, str(error))
    return ApiError(400, *in_heats_words(error, "StackValidationFailed"))
