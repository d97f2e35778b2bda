"""Registering a deployment again without losing what was saved on it in the UI.

Three versions are merged: what `serve` offered last time, what the server holds, and what `serve`
offers now. Whichever side changed a value has its way. If both did, `serve` has, as the later.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import DeploymentSchedule, FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.client.schemas.sorting import FlowRunSort
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.types.entrypoint import EntrypointType

from embedflow.flows.form import EMPTY, by_key, in_form_order, nested
from embedflow.flows.server.liveness import FLOW_PREFIX

# The last offer is kept in the deployment's schema, which the UI does not edit. So it is written
# in one step with the values that it explains, and is there for any machine of a team.
_LAST_OFFER = "embedflow-last-offer"
_OWN_SCHEDULE = "refresh-cron"
_OWN_FIELDS = {"entrypoint", "version", "description", "parameters", "paused"}

Values = dict[str, Any]


@dataclass(frozen=True)
class Offer:
    """A deployment as the command line and the settings file would have it."""

    flow: Flow[..., Any]
    parameters: dict[str, Any]
    scheduled: bool = False
    """Whether it follows `refresh.cron`."""

    @property
    def name(self) -> str:
        return self.flow.name.removeprefix(FLOW_PREFIX)

    @property
    def values(self) -> Values:
        # The docstring's first paragraph: the form shows the rest beside each field.
        description = (self.flow.description or "").partition("\n\n")[0]
        return by_key(self.parameters) | {"description": description}


@dataclass
class Registration:
    deployments: list[RunnerDeployment] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """For the user: where the UI and `serve` disagree, and which of them holds."""


def reconcile(offers: Sequence[Offer]) -> Registration:
    """Bring the existing schedules up to date, and give the deployments for a runner to apply."""
    registration = Registration()
    with get_client(sync_client=True) as client:
        found = {}
        for offer in offers:
            with suppress(ObjectNotFound):
                found[offer.name] = client.read_deployment_by_name(
                    f"{offer.flow.name}/{offer.name}"
                )
        unrecorded = [saved for saved in found.values() if _last_offer(saved) is None]
        # Versions that kept no record paused every deployment as they stopped.
        stopped = bool(unrecorded) and all(saved.paused for saved in unrecorded)
        for offer in offers:
            if (saved := found.get(offer.name)) is None:
                registration.deployments.append(_new(offer))
                continue
            last = _last_offer(saved) or _values_of(saved)
            values, notes = merged(last, _values_of(saved), offer.values)
            if offer.scheduled:
                notes += _follow_cron(client, saved, _cron(last), _cron(offer.values))
            paused = saved.paused and not (stopped and saved in unrecorded)
            if paused:
                notes.append("it was paused in the UI, so no schedule of it runs.")
            notes += _catch_up_once(client, saved)
            deployment = _deployment(offer, values, paused=paused)
            # An update sends only the fields that are set: tags, limits and schedules stay.
            deployment.model_fields_set.intersection_update(_OWN_FIELDS)
            registration.deployments.append(deployment)
            registration.notes += [f"{offer.name}: {note}" for note in notes]
    return registration


def merged(last: Values, saved: Values, offered: Values) -> tuple[Values, list[str]]:
    """The values to register, and a note on each that the UI has otherwise than `serve`."""
    values, notes = dict(offered), []
    for key in offered | saved:
        before, theirs, ours = last.get(key), saved.get(key), offered.get(key)
        if _same(theirs, before) or _same(theirs, ours):
            continue
        if _same(ours, before):
            values.pop(key, None)
            values |= {key: theirs} if key in saved else {}
            notes.append(f"{key} = {_shown(theirs)}, saved in the UI, overrides {_shown(ours)}.")
        else:
            notes.append(f"{key} = {_shown(ours)} replaces {_shown(theirs)}, saved in the UI.")
    return values, notes


def _same(one: Any, other: Any) -> bool:
    """The Edit page spells an empty field in several ways."""
    return one == other or (one in EMPTY and other in EMPTY)


def _shown(value: Any) -> str:
    return "none" if value is None else json.dumps(value, ensure_ascii=False)


def _values_of(saved: DeploymentResponse) -> Values:
    return by_key(saved.parameters) | {"description": saved.description}


def _last_offer(saved: DeploymentResponse) -> Values | None:
    record = (saved.parameter_openapi_schema or {}).get("definitions", {}).get(_LAST_OFFER)
    return json.loads(record["const"]) if record else None


def _new(offer: Offer) -> RunnerDeployment:
    deployment = _deployment(offer, offer.values, paused=False)
    if offer.scheduled and (cron := _cron(offer.values)):
        deployment.schedules = [DeploymentScheduleCreate(schedule=cron, slug=_OWN_SCHEDULE)]
    return deployment


def _deployment(offer: Offer, values: Values, *, paused: bool) -> RunnerDeployment:
    parameters = nested(values)
    description = parameters.pop("description", None)
    deployment = RunnerDeployment.from_flow(
        offer.flow,
        name=offer.name,
        parameters=parameters,
        paused=paused,
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    deployment.description = description
    schema = deployment._parameter_openapi_schema
    schema.properties = in_form_order(schema.properties)
    schema.definitions = schema.definitions | {_LAST_OFFER: {"const": json.dumps(offer.values)}}
    return deployment


def _cron(values: Values) -> CronSchedule | None:
    cron = values.get("refresh.cron")
    return CronSchedule(cron=cron, timezone=values.get("refresh.timezone")) if cron else None


def _follow_cron(
    client: SyncPrefectClient,
    saved: DeploymentResponse,
    last: CronSchedule | None,
    offered: CronSchedule | None,
) -> Iterator[str]:
    """Change the schedule of `refresh.cron` only if that setting changed, and never another."""
    own = _own_schedule(saved, last)
    if own and not own.slug:
        client.update_deployment_schedule(saved.id, own.id, slug=_OWN_SCHEDULE)
    edited = own is not None and own.schedule not in (last, offered)
    if offered == last:
        if offered and not own:
            yield "the schedule of refresh.cron was deleted in the UI, so it does not run."
        elif edited:
            yield "the schedule of refresh.cron was edited in the UI, and runs as edited."
    else:
        if edited:
            yield "refresh.cron has changed, which replaces the times saved in the UI."
        if own and offered:
            client.update_deployment_schedule(saved.id, own.id, schedule=offered)
        elif own:
            client.delete_deployment_schedule(saved.id, own.id)
        elif offered:
            schedule = DeploymentScheduleCreate(schedule=offered, slug=_OWN_SCHEDULE)
            client.create_deployment_schedules(saved.id, [schedule])
    if own and offered and not own.active:
        yield "the schedule of refresh.cron was paused in the UI, so it does not run."


def _own_schedule(
    saved: DeploymentResponse, last: CronSchedule | None
) -> DeploymentSchedule | None:
    own = [each for each in saved.schedules if each.slug == _OWN_SCHEDULE]
    if not own and _last_offer(saved) is None:
        # The server lists the newest first, and a user's copy would be newer.
        own = [each for each in saved.schedules if not each.slug and each.schedule == last]
    return own[-1] if own else None


def _catch_up_once(client: SyncPrefectClient, saved: DeploymentResponse) -> Iterator[str]:
    """Of the runs that fell due while `serve` was off, keep each schedule's last."""
    waiting = FlowRunFilter.model_validate(
        {
            "deployment_id": {"any_": [saved.id]},
            "state": {"name": {"any_": ["Scheduled", "Late"]}},
            "tags": {"all_": ["auto-scheduled"]},
            "start_time": {"is_null_": True},
            "expected_start_time": {"before_": datetime.now(UTC)},
        }
    )
    missed: list[FlowRun] = []
    while page := client.read_flow_runs(
        flow_run_filter=waiting, sort=FlowRunSort.EXPECTED_START_TIME_DESC, offset=len(missed)
    ):
        missed += page
    caught_up = set()
    for run in filter(lambda run: run.auto_scheduled, missed):
        schedule = run.created_by and run.created_by.id
        if schedule in caught_up:
            with suppress(ObjectNotFound):
                client.delete_flow_run(run.id)
        else:
            caught_up.add(schedule)
            yield "a scheduled run fell due while `serve` was off, and starts now."
