"""Who may speak to the page's server: its own page, and programs on this machine."""

from email.message import Message
from http import HTTPStatus

LOOPBACK = "127.0.0.1"
MAX_BODY_BYTES = 1024
FORM = "application/x-www-form-urlencoded"
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
    "Referrer-Policy": "same-origin",  # With no referrer at all, a form's Origin would be null.
    "Cache-Control": "no-store",  # Another breeding may come to have the same port.
}


class RefusedError(Exception):
    def __init__(self, status: HTTPStatus, reason: str) -> None:
        super().__init__(reason)
        self.status = status


def check_sender(method: str, headers: Message, port: int) -> None:
    """A foreign Host is how a site whose name points here would get in, so it is refused too."""
    hosts = [host.lower() for host in headers.get_all("Host", [])]
    if hosts not in ([f"{LOOPBACK}:{port}"], [f"localhost:{port}"]):
        raise RefusedError(HTTPStatus.FORBIDDEN, f"This server is http://{LOOPBACK}:{port}/ only.")
    own, origins = f"http://{hosts[0]}", headers.get_all("Origin", [])
    foreign = (
        origins not in ([], [own])
        or (method == "POST" and not origins)
        or not set(headers.get_all("Sec-Fetch-Site", [])) <= {"same-origin", "none"}
        or not all(each.startswith(f"{own}/") for each in headers.get_all("Referer", []))
    )
    if foreign:
        raise RefusedError(
            HTTPStatus.FORBIDDEN, f"Other sites may not use this page. Type {own}/ to open it."
        )


def body_length(headers: Message) -> int:
    length = headers.get("Content-Length", "0")
    if "Transfer-Encoding" in headers or not (length.isascii() and length.isdigit()):
        raise RefusedError(HTTPStatus.LENGTH_REQUIRED, "A request must state its length.")
    if len(length) > 9 or int(length) > MAX_BODY_BYTES:
        raise RefusedError(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"A request may have {MAX_BODY_BYTES} bytes."
        )
    if int(length) and headers.get_content_type() != FORM:
        raise RefusedError(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, f"A request must be {FORM}.")
    return int(length)
