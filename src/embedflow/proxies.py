"""Which of the user's proxies serves an address.

httpx sets up every proxy of the environment before it knows the address, and fails on one that it
would never use, or on a spelling in NO_PROXY. So it is told only the one that applies.
"""

import json
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from importlib.util import find_spec
from ipaddress import ip_address, ip_network
from urllib.parse import SplitResult, urlsplit
from urllib.request import getproxies

from embedflow.errors import InputError

_USERS_PROXIES = "EMBEDFLOW_PROXIES"


def proxy_for(url: str, socks_packages: Sequence[str] = ("socksio",)) -> str | None:
    """None for a direct connection. A proxy that cannot be used is an error, never passed over."""
    proxies = _users_proxies()
    try:
        address = urlsplit(url)
        host, _ = address.hostname or "", address.port
    except ValueError as error:
        raise InputError(f"{url} is not an address: {error}.") from None
    if host in ("127.0.0.1", "::1", "localhost"):
        return None  # a proxy could not reach it, and would be sent any key in clear
    kind = address.scheme if proxies.get(address.scheme) else "all"
    exceptions = proxies.get("no", "").lower().replace(",", " ").split()
    if not proxies.get(kind) or any(_covers(entry, address) for entry in exceptions):
        return None
    proxy = proxies[kind] if "://" in proxies[kind] else f"http://{proxies[kind]}"
    if not (problem := _problem(proxy, socks_packages)):
        return proxy
    # The proxy's address may hold a password, so it is not shown.
    raise InputError(
        f"Cannot reach {host} through the proxy in {kind.upper()}_PROXY: {problem}. Or name an "
        f"HTTP proxy in {address.scheme.upper()}_PROXY, or add {host} to NO_PROXY."
    )


def with_only_proxy(environment: Mapping[str, str], proxy: str | None) -> dict[str, str]:
    """An environment in which libraries see one proxy or none, and `proxy_for` still the user's."""
    kept = {k: v for k, v in environment.items() if not k.lower().endswith("_proxy")}
    only = {"http_proxy": proxy, "https_proxy": proxy} if proxy else {"no_proxy": "*"}
    return kept | only | {_USERS_PROXIES: json.dumps(_users_proxies())}


def _users_proxies() -> dict[str, str]:
    return json.loads(os.environ[_USERS_PROXIES]) if _USERS_PROXIES in os.environ else getproxies()


def _covers(entry: str, address: SplitResult) -> bool:
    """Whether an entry of NO_PROXY, a domain, host, host and port or network, has the address."""
    host = address.hostname or ""
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry, strict=False)
    with suppress(ValueError):
        named = urlsplit(entry if "://" in entry else f"//{entry}")
        domain = (named.hostname or "").lstrip("*.")
        port = address.port or {"http": 80, "https": 443}.get(address.scheme)
        if domain and named.port in (None, port) and named.scheme in ("", "all", address.scheme):
            return host == domain or host.endswith(f".{domain}")
    return entry == "*"


def _problem(proxy: str, socks_packages: Sequence[str]) -> str | None:
    try:
        parts = urlsplit(proxy)
        if not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        return "it is not an address. Write it as http://host:port"
    if parts.scheme in ("socks5", "socks5h"):
        missing = [name for name in socks_packages if not find_spec(name.replace("-", "_"))]
        return f"SOCKS needs `pip install {' '.join(missing)}`" if missing else None
    if parts.scheme not in ("http", "https"):
        return f"{parts.scheme}:// is not supported. Use socks5://"
    return None
