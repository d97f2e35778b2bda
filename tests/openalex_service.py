"""A loopback server that behaves as the source of OpenAlex's proxy and API does.

From `openalex-api-proxy`: src/index.ts, cursorGate.ts and endpointClassifier.ts. From
`openalex-elastic-api`: core/shared_view.py, validate.py, cursor.py, filter.py and group_by/.
"""

import json
import threading
from collections import Counter
from contextlib import contextmanager
from hashlib import blake2b
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

KEY = "a-secret-key"
SITE = "https://openalex.org/"

_PARAMETERS = {"api_key", "cursor", "filter", "group_by", "page", "per_page", "sample", "search"}
_PARAMETERS |= {"seed", "select"}
_PAID_FILTERS = ("from_created_date", "from_updated_date", "to_updated_date")
_FILTERS = {
    "works": {
        *("ids.openalex", "type", "language", "has_abstract", "publication_year"),
        *("from_publication_date", "to_publication_date"),
        *("primary_location.source.id", "primary_location.source.type"),
        *("primary_topic.id", "primary_topic.subfield.id", "primary_topic.field.id"),
    },
    "sources": {"ids.openalex", "issn"},
    "topics": {"id"},
}


def _named(path, name, **parents):
    return {"id": SITE + path, "display_name": name, **parents}


_DOMAIN = _named("domains/2", "Social Sciences")
FIELDS = [
    _named("fields/12", "Arts and Humanities", domain=_DOMAIN),
    _named("fields/14", "Business, Management and Accounting", domain=_DOMAIN),
    _named("fields/33", "Social Sciences", domain=_DOMAIN),
]
SUBFIELDS = [
    _named("subfields/1204", "Archeology", field=FIELDS[0]),
    _named("subfields/3302", "Archeology", field=FIELDS[2]),
    _named("subfields/1408", "Strategy and Management", field=FIELDS[1]),
    _named("subfields/3322", "Urban Studies", field=FIELDS[2]),
]
TOPICS = [
    _named(f"T{number}", name, subfield=subfield, field=subfield["field"])
    for number, (name, subfield) in enumerate(
        zip(
            ["Ancient Pottery", "Rock Art", "Teams and Firms", "Smart Cities"],
            SUBFIELDS,
            strict=True,
        ),
        start=1,
    )
]


def source(number, name, issns, **others):
    return {
        **_named(f"S{number}", name),
        "issn_l": next(iter(issns), None),
        "issn": issns or None,
        "type": "journal",
        "host_organization_name": None,
        "is_oa": False,
        "is_in_doaj": False,
        "is_core": True,
        "apc_prices": None,
        "apc_usd": None,
        **others,
    }


def work(number, journal, year, title, abstract=None, topic=TOPICS[0], **others):
    """Closed articles of Elsevier and Springer have their abstracts withheld."""
    publisher = (journal["host_organization_name"] or "").lower()
    is_withheld = not journal["is_oa"] and ("elsevier" in publisher or "springer" in publisher)
    index = {}
    for place, word in enumerate([] if is_withheld else (abstract or "").split()):
        index.setdefault(word, []).append(place)
    shown = ("id", "display_name", "issn_l", "issn", "type", "host_organization_name")
    return {
        "id": f"{SITE}W{number}",
        "doi": None,
        "title": title,
        "publication_year": year,
        "type": "article",
        "language": "en",
        "is_retracted": False,
        "keywords": [],
        "primary_location": {"source": {key: journal[key] for key in shown}},
        "primary_topic": topic,
        "abstract_inverted_index": index or None,
        "referenced_works": [],
        "cited_by_count": 0,
        "created_date": f"{year}-06-01",
        **others,
    }


class Refusal(Exception):
    def __init__(self, status, error, **headers):
        self.status, self.error, self.headers = status, error, headers


class Service:
    def __init__(self, sources=(), works=()):
        self.sources, self.works = list(sources), list(works)
        self.url = None
        self.calls = []
        """The path and parameters of each."""
        self.spent, self.allowance = 0, None
        self.faults = {}
        """By the number of a call: a `Refusal`, or "slow" for a query that runs out of time."""
        self.reindexed = 0
        """A seed gives the same sample only for as long as the index stays as it is."""

    def answer(self, path, query):
        self.calls.append((path, query))
        fault = self.faults.get(len(self.calls))
        if isinstance(fault, Refusal):
            raise fault
        entities, _, id_ = path.strip("/").partition("/")
        limit = self._admit(query, is_single=bool(id_))
        headers = {"X-RateLimit-Limit": limit, "X-RateLimit-Remaining": limit - self.spent}
        lists = {"fields": FIELDS, "subfields": SUBFIELDS, "topics": TOPICS}
        found = {"works": self.works, "sources": self.sources, **lists}[entities]
        if id_:
            for entity in (entity for entity in found if entity["id"] == SITE + id_):
                return _selected(entity, query), headers
            raise Refusal(404, "Not found")
        _validate(query)
        for clause in filter(None, query.get("filter", "").split(",")):
            found = _filtered(entities, found, *clause.split(":", 1))
        if words := query.get("search", "").lower().split():
            names = ((e.get("title") or e["display_name"]).lower() for e in found)
            found = [
                e for e, name in zip(found, names, strict=True) if all(w in name for w in words)
            ]
        make = _grouped if "group_by" in query else self._listed
        return make(found, query, is_slow=fault == "slow"), headers

    def _admit(self, query, is_single):
        key = query.get("api_key")
        if key not in (None, KEY):
            raise Refusal(401, "Invalid API key")
        if any(name in query.get("filter", "") for name in _PAID_FILTERS):
            raise Refusal(429, "Plan upgrade required")
        if not key and query.get("cursor", "*") != "*":
            raise Refusal(401, "API key required for cursor paging")
        limit = self.allowance or (10_000 if key else 1_000)
        price = 0 if is_single else 10 if "search" in query and "group_by" not in query else 1
        if self.spent + price > limit:
            raise Refusal(429, "Rate limit exceeded", **{"Retry-After": 40_000})
        self.spent += price
        return limit

    def _listed(self, found, query, is_slow):
        if "sample" in query:
            salt = f"{query.get('seed', len(self.calls))} {self.reindexed}"
            found = sorted(found, key=lambda e: blake2b(f"{salt} {e['id']}".encode()).digest())
            found = found[: int(query["sample"])]
        else:
            found = sorted(found, key=lambda e: (-e.get("cited_by_count", 0), e["id"]))
        size = int(query.get("per_page", 25))
        start = _start(query) if "cursor" in query else (int(query.get("page", 1)) - 1) * size
        results = found[start : start + size]
        results = results[: len(results) // 2] if is_slow else results
        meta = {"count": len(found)}
        if "cursor" in query:
            meta["next_cursor"] = f"c{start + size}" if len(results) == size else None
        return {"meta": meta, "results": [_selected(each, query) for each in results]}


def _validate(query):
    size, page = int(query.get("per_page", 25)), int(query.get("page", 1))
    faults = {
        "is not a valid parameter": query.keys() - _PARAMETERS,
        "per_page is too large": size > (200 if "group_by" in query else 100),
        "Maximum results size of 10,000 records is exceeded": page * size > 10_000,
        "Sample size must be less than or equal to 10,000": int(query.get("sample", 0)) > 10_000,
        "You must include the sample parameter": "seed" in query and "sample" not in query,
        "A seed value is required": "sample" in query and page > 1 and "seed" not in query,
        "does not work with group_by": "group_by" in query and query.keys() & {"sample", "select"},
        "Cannot use page parameter with cursor": "cursor" in query and page > 1,
    }
    for message in filter(faults.get, faults):
        raise Refusal(400, message)


def _start(query):
    if query["cursor"] != "*" and not query["cursor"].startswith("c"):
        raise Refusal(400, "Invalid cursor value")
    return int(query["cursor"][1:] or 0)


def _value(entity, path):
    for key in path:
        entity = entity and entity.get(key)
    return entity


def _filtered(entities, found, key, text):
    wanted = set(text.split("|"))
    if key not in _FILTERS.get(entities, ()):
        raise Refusal(400, f"{key} is not a valid field")
    if len(wanted) > 100:
        raise Refusal(400, f"Maximum number of values exceeded for {key}")
    if key == "has_abstract":
        return [e for e in found if bool(e["abstract_inverted_index"]) == (text == "true")]
    if key == "from_publication_date":
        return [e for e in found if f"{e['publication_year']}-06-01" >= text]
    if key == "to_publication_date":
        return [e for e in found if f"{e['publication_year']}-06-01" <= text]
    if key == "issn":
        return [e for e in found if wanted.intersection(e["issn"] or ())]
    path = ["id"] if key == "ids.openalex" else key.split(".")
    return [e for e in found if str(_value(e, path)).rpartition("/")[2] in wanted]


def _grouped(found, query, is_slow):
    key, _, with_unknown = query["group_by"].partition(":")
    path, size = key.split("."), int(query.get("per_page", 200))
    counted = found[: len(found) // 2] if is_slow else found
    counts = Counter(
        str(_value(e, path) or -111) for e in counted if with_unknown or _value(e, path)
    )
    meta, groups = {"count": len(found)}, counts.most_common(size)
    if "cursor" in query:
        groups = sorted(counts.items())[_start(query) :][:size]
        meta["next_cursor"] = f"c{_start(query) + size}" if groups else None
    return {"meta": meta, "results": [], "group_by": [{"key": k, "count": n} for k, n in groups]}


def _selected(entity, query):
    try:
        return {key: entity[key] for key in query.get("select", "id").split(",")}
    except KeyError as error:
        raise Refusal(400, f"{error} is not a valid select field") from None


@contextmanager
def serving(service):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            try:
                status, (body, headers) = (
                    200,
                    service.answer(address.path, dict(parse_qsl(address.query))),
                )
            except Refusal as refusal:
                status, headers = refusal.status, refusal.headers
                body = {"error": refusal.error, "message": self.path}
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        service.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield service
        finally:
            server.shutdown()
