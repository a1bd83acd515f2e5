"""What each address shows or does. A litter has its own, so a reload or Back loses nothing."""

import re
import threading
from collections.abc import Callable, Mapping
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from amble.breeding import clips
from amble.breeding.breeder import Breeder, file_stem
from amble.breeding.evolver import RUN_NAME
from amble.breeding.guards import RefusedError
from amble.breeding.studbook import MAX_STRENGTH, SAVED
from amble.plugins import short_name
from amble.runs.experiment import MAX_EVALUATIONS

_PAGE = Path(__file__).parent / "page"
_TEMPLATES = Environment(
    loader=FileSystemLoader(_PAGE), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
HTML, TEXT, JPEG = "text/html; charset=utf-8", "text/plain; charset=utf-8", "image/jpeg"
_FILE_TYPES = {"css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_LITTER = r"/litters/(?P<number>[1-9][0-9]{0,8})"
_CREATURE, _RUN = _LITTER + r"/(?P<place>[0-9])", _LITTER + rf"/runs/(?P<run>{RUN_NAME})"
_STRIP = f"/strip-(?P<strip>{'|'.join(map(str, range(clips.STRIPS)))})"


class Reply(NamedTuple):
    body: bytes | str = b""
    media_type: str = TEXT
    status: HTTPStatus = HTTPStatus.OK
    location: str | None = None


def _to_litter(number: int, focus: str = "") -> Reply:
    location = f"/litters/{number}{f'?focus={focus}' * bool(focus)}"
    return Reply(status=HTTPStatus.SEE_OTHER, location=location)


def error_page(status: HTTPStatus, reason: str) -> Reply:
    return Reply(_TEMPLATES.get_template("error.html").render(reason=reason), HTML, status)


class Routes:
    def __init__(self, breeder: Breeder) -> None:
        self._breeder, self._book, self._nursery = breeder, breeder.book, breeder.nursery
        self.changing = threading.Lock()
        self._table: dict[str, tuple[str, Callable[..., Reply]]] = {
            "/": ("GET", lambda: _to_litter(self._book.latest)),
            r"/(?P<name>page\.css|page\.js|icon\.svg)": ("GET", self._file),
            _LITTER: ("GET", lambda number: self._rendered("litter.html", number)),
            _LITTER + "/runs": ("GET", lambda number: self._rendered("runs.html", number)),
            _CREATURE + _STRIP: ("GET", self._strip),
            _CREATURE + "/caption": ("GET", self._caption),
            _CREATURE + "/picture": ("GET", self._picture),
            "/controls": ("POST", lambda: Reply(status=HTTPStatus.NO_CONTENT)),
            _LITTER + "/view": ("POST", lambda number: _to_litter(number, "view")),
            _CREATURE + "/breed": ("POST", self._breed),
            _CREATURE + "/(?P<deed>save|evolve)": ("POST", self._keep),
            _RUN + "/(?P<deed>stop|resume|breed)": ("POST", self._manage),
        }

    def reply(self, method: str, path: str, form: Mapping[str, str]) -> Reply:
        """Every POST may carry the controls, which are set first."""
        (wanted, answer), parts = self._find(path)
        if method != wanted:
            raise RefusedError(HTTPStatus.METHOD_NOT_ALLOWED, f"This address takes {wanted} only.")
        if method == "GET":
            return answer(**parts)
        with self.changing:
            self._book.set_controls(form)
            return answer(**parts)

    def _find(self, path: str) -> tuple[tuple[str, Callable[..., Reply]], dict[str, Any]]:
        for pattern, route in self._table.items():
            if match := re.fullmatch(pattern, path):
                parts = {k: int(v) if v.isdigit() else v for k, v in match.groupdict().items()}
                if ("number" not in parts or parts["number"] in self._book.litters) and (
                    "run" not in parts or parts["run"] in self._breeder.evolver.runs()
                ):
                    return route, parts
        raise RefusedError(HTTPStatus.NOT_FOUND, "There is nothing at this address.")

    def _file(self, name: str) -> Reply:
        return Reply((_PAGE / name).read_bytes(), _FILE_TYPES[name.partition(".")[2]])

    def _rendered(self, template: str, number: int) -> Reply:
        book, evolver, experiment = self._book, self._breeder.evolver, self._nursery.experiment
        page = _TEMPLATES.get_template(template).render(
            number=number,
            book=book,
            title=f"{short_name(experiment.encoding)}, {short_name(experiment.task)}",
            draws=self._nursery.draws,
            drawn=self._breeder.drawn,
            runs=list(map(evolver.progress, evolver.runs())),
            saved=[path.name for path in book.saved()],
            saved_in=book.folder / SAVED,
            file_stem=file_stem,
            clips=clips,
            most={"strength": MAX_STRENGTH, "evaluations": MAX_EVALUATIONS},
        )
        return Reply(page, HTML)

    def _strip(self, number: int, place: int, strip: int) -> Reply:
        return Reply(self._nursery.clip(self._breeder.genome(number, place)).strip(strip), JPEG)

    def _caption(self, number: int, place: int) -> Reply:
        return Reply(self._nursery.clip(self._breeder.genome(number, place)).caption)

    def _picture(self, number: int, place: int) -> Reply:
        genome = self._breeder.genome(number, place)
        if self._breeder.drawn:
            return Reply(self._nursery.drawing(genome), _FILE_TYPES["svg"])
        return Reply(clips.thumbnail(self._nursery.creature(genome)), JPEG)

    def _breed(self, number: int, place: int) -> Reply:
        return _to_litter(self._breeder.breed(number, place), f"breed-{place}")

    def _keep(self, number: int, place: int, deed: str) -> Reply:
        (self._breeder.save if deed == "save" else self._breeder.evolve)(number, place)
        return _to_litter(number, f"{deed}-{place}")

    def _manage(self, number: int, run: str, deed: str) -> Reply:
        if deed == "breed":
            return _to_litter(self._breeder.breed_champion(number, run), "breed-1")
        (self._breeder.evolver.stop if deed == "stop" else self._breeder.evolver.resume)(run)
        return _to_litter(number, run)
