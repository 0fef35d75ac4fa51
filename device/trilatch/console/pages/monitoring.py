"""For fleets: a bare health check, and Prometheus metrics. Neither names a person."""

import shutil
from collections.abc import Iterator, Mapping
from datetime import datetime

from flask import Blueprint
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from werkzeug import Response

from trilatch.console.context import console, site
from trilatch.terminal.status import Health
from trilatch.update.status import status as update_status

COUNTED = ("granted", "refused", "unlocked", "lockdown", "exit_button", "door_opened", "alarm")

routes = Blueprint("monitoring", __name__)


@routes.get("/health")
def health() -> Response:
    """Anyone may ask, so it says nothing of the lock or the alarms."""
    status = console().terminal.status()
    well = status.bundle is not None and Health.DOWN not in status.sensors.values()
    return Response("ok\n" if well else "failing\n", 200 if well else 503, mimetype="text/plain")


@routes.get("/metrics")
def metrics() -> Response:
    return Response(generate_latest(Readings()), content_type=CONTENT_TYPE_LATEST)


class Readings:
    def collect(self) -> Iterator[Metric]:
        status, updates = console().terminal.status(), update_status(site())
        issued = updates.roster.issued if updates.roster else None
        gauges = {
            "locked": ("Whether the lock holds.", status.locked),
            "door_open": ("Whether the door stands open.", status.open),
            "lockdown": ("Whether the door is locked down.", status.lockdown),
            "alarms": ("Alarms that stand.", len(status.alarms)),
            "people": ("People on record.", len(site().people.snapshot().entries)),
            "clock_trusted": ("Whether time-limited access works.", site().clock.trusted()),
            "disk_free_bytes": ("Room left for the site.", shutil.disk_usage(site().folder).free),
            "update_problems": ("Problems at the last check for updates.", len(updates.problems)),
            "update_checked_timestamp_seconds": ("That check.", _timestamp(updates.checked)),
            "roster_issued_timestamp_seconds": ("The roster in force.", _timestamp(issued)),
        }
        for name, (about, value) in gauges.items():
            if value is not None:
                yield GaugeMetricFamily(f"trilatch_{name}", about, value)
        bundle = {"id": status.bundle or "", "release": str(updates.release or "")}
        yield InfoMetricFamily("trilatch_bundle", "The bundle that is deciding.", bundle)
        working = {str(each): now is Health.WORKING for each, now in status.sensors.items() if now is not Health.OFF}
        yield _each(GaugeMetricFamily("trilatch_sensor_up", "Whether a sensor works.", labels=["sensor"]), working)
        alarms = dict.fromkeys(status.alarms, 1)
        yield _each(GaugeMetricFamily("trilatch_alarm", "An alarm that stands.", labels=["name"]), alarms)
        events = {kind: console().events[kind] for kind in COUNTED}
        yield _each(CounterMetricFamily("trilatch_events", "Events at the door.", labels=["kind"]), events)


def _timestamp(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def _each(family: GaugeMetricFamily | CounterMetricFamily, values: Mapping[str, float]) -> Metric:
    for label, value in values.items():
        family.add_metric([label], value)
    return family
