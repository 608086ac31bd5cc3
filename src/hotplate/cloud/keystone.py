"""Credentials for real clouds: clouds.yaml and the OS_* variables, as OpenStack's tools read them.

Importing this takes half a second, so it is done only when a real cloud is needed.
"""

from __future__ import annotations

import asyncio
import os
import ssl
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from keystoneauth1 import access as keystone_access
from keystoneauth1 import exceptions as keystone_errors
from keystoneauth1.identity.v3 import ApplicationCredential
from openstack.config import OpenStackConfig
from openstack.exceptions import ConfigException

from hotplate.cloud.apis import SERVICE_TYPES
from hotplate.cloud.errors import CloudError
from hotplate.cloud.identity import Token
from hotplate.problems import BadInput, Problem, closest

_LOGIN_TIMEOUT_S = 30
_CALL_TIMEOUT_S = 120


class KeystoneTokens:
    def __init__(self, cloud_name: str | None, region: str | None) -> None:
        """A region of None is OS_REGION_NAME if that is set. An empty one is the cloud's own."""
        self._title = f"cloud {cloud_name!r}" if cloud_name else "the OS_* variables"
        try:
            loader = OpenStackConfig(app_name="hotplate")
            known = [name for name in loader.get_cloud_names() if name != "defaults"]
            if cloud_name and cloud_name not in known:
                message = f"No clouds.yaml has a cloud named {cloud_name!r}."
                raise BadInput([Problem(message, None, closest(cloud_name, [*known, "sandbox"]))])
            region = os.environ.get("OS_REGION_NAME") if region is None else region
            options: dict[str, Any] = {"region_name": region} if region else {}
            self._config = loader.get_one(cloud=cloud_name, **options)
            self._session = self._config.get_session()
        except yaml.MarkedYAMLError as error:
            # Not the whole error: it quotes the line, which may hold a password.
            mark = error.problem_mark
            place = f"{mark.name}:{mark.line + 1}" if mark else "clouds.yaml"
            raise BadInput(f"{place}: {error.problem}.") from None
        except (ConfigException, keystone_errors.ClientException, OSError) as error:
            raise BadInput(f"Cannot use the settings of {self._title}: {error}") from error
        except (AttributeError, TypeError, ValueError, KeyError) as error:
            # The loader does not check the file's shape.
            raise BadInput(f"The settings of {self._title} are malformed: {error}") from error
        self.call_timeout_s = float(self._session.timeout or _CALL_TIMEOUT_S)
        self._session.timeout = self._session.timeout or _LOGIN_TIMEOUT_S

    @property
    def auth_url(self) -> str:
        return str(self._config.auth.get("auth_url") or "")

    @property
    def is_delegated(self) -> bool:
        plugin = self._session.auth
        return isinstance(plugin, ApplicationCredential) or bool(self._config.auth.get("trust_id"))

    def tls(self) -> ssl.SSLContext:
        verify, cert = self._session.verify, self._session.cert
        try:
            if not isinstance(verify, str):
                context = ssl.create_default_context()
            elif Path(verify).is_dir():
                context = ssl.create_default_context(capath=verify)
            else:
                context = ssl.create_default_context(cafile=verify)
            if cert:
                context.load_cert_chain(*([cert] if isinstance(cert, str) else cert))
        except OSError as error:
            raise BadInput(f"Cannot load the certificates of {self._title}: {error}") from error
        if verify is False:
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    async def log_in(self) -> Token:
        try:
            return await asyncio.to_thread(self._log_in)
        except keystone_errors.HttpError as error:
            broke = (error.http_status or 0) >= 500 or error.http_status == 429
            verb = "failed on" if broke else "refused"
            message = f"Keystone {verb} the credentials of {self._title}: {error.message}"
            raise CloudError(message, transient=broke) from error
        except (keystone_errors.ConnectionError, keystone_errors.DiscoveryFailure) as error:
            cause = _root_cause(error)
            message = f"Cannot reach Keystone at {self.auth_url} for {self._title}: {cause}"
            raise CloudError(message, transient=True) from error
        except keystone_errors.ClientException as error:
            raise CloudError(f"Cannot log in with {self._title}: {error}") from error

    def token_from(self, value: str, description: Mapping[str, Any]) -> Token:
        body: Any = {"token": {"catalog": [], **description}}
        return self._token(keystone_access.create(body=body, auth_token=value))

    def _log_in(self) -> Token:
        plugin: Any = self._session.auth
        if not hasattr(plugin, "get_access"):
            raise CloudError(f"The auth_type of {self._title} does not log in to Keystone.")
        plugin.invalidate()
        access = plugin.get_access(self._session)
        if not access.project_id:
            raise CloudError(f"The credentials of {self._title} name no project.")
        return self._token(access)

    def _token(self, access: Any) -> Token:
        region = self._config.get_region_name() or self._first_region(access.service_catalog)
        overrides = {
            service_type: str(url)
            for service_type in SERVICE_TYPES
            if (url := self._config.get_endpoint(service_type))
        }
        endpoints = self._listed(access.service_catalog, region) | overrides
        if not endpoints:
            raise BadInput(f"The catalog of {self._title} has nothing in the region {region!r}.")
        every_interface = access.service_catalog.get_urls(service_type="identity", interface=None)
        identity_urls = {self.auth_url, *(every_interface or ())}
        return Token(
            value=access.auth_token,
            expires_at=access.expires.timestamp() if access.expires else None,
            project_id=access.project_id,
            project_name=access.project_name or "",
            user_id=access.user_id,
            region=region,
            identity_urls=frozenset(url.rstrip("/").removesuffix("/v3") for url in identity_urls),
            endpoints={"identity": self.auth_url, **endpoints},
            elsewhere=self._elsewhere(access.service_catalog, region, endpoints.get("identity")),
        )

    def _first_region(self, catalog: Any) -> str:
        for service_type in SERVICE_TYPES:
            for data in catalog.get_endpoint_data_list(service_type=service_type, interface=None):
                return str(data.region_name or "")
        return ""

    def _elsewhere(
        self, catalog: Any, region: str, identity_url: str | None
    ) -> dict[str, dict[str, str]]:
        """The overrides of clouds.yaml are for one region, so only the catalog counts here."""
        services = catalog.get_endpoints_data(interface=None).values()
        others = {data.region_name for service in services for data in service} - {region, None, ""}
        return {
            other: {"identity": identity_url or self.auth_url, **endpoints}
            for other in sorted(others)
            if (endpoints := self._listed(catalog, other))
        }

    def _listed(self, catalog: Any, region: str) -> dict[str, str]:
        return {
            service_type: url
            for service_type in {*SERVICE_TYPES, *catalog.get_endpoints_data(interface=None)}
            if (url := self._endpoint(catalog, service_type, region))
        }

    def _endpoint(self, catalog: Any, service_type: str, region: str) -> str | None:
        try:
            found = catalog.url_for(
                service_type=self._config.get_service_type(service_type),
                interface=self._config.get_interface(service_type) or "public",
                region_name=region or None,
            )
        # A service that is only in other regions makes keystoneauth raise ValueError.
        except (keystone_errors.CatalogException, ValueError):
            return None
        return str(found)


def _root_cause(error: BaseException) -> BaseException:
    while cause := error.__cause__ or error.__context__:
        error = cause
    return error
