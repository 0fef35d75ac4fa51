"""A check for updates, which can take minutes, so it runs beside the pages."""

import threading

from trilatch.errors import TrilatchError
from trilatch.site.site import Site


class UpdateCheck:
    def __init__(self) -> None:
        self.changes: list[str] | None = None  # None until a check has ended
        self.problems: list[str] = []
        self._busy = threading.Lock()

    @property
    def running(self) -> bool:
        return self._busy.locked()

    def start(self, site: Site, by: str) -> None:
        site.log.try_append("update_requested", by)
        if not self._busy.acquire(blocking=False):
            raise TrilatchError("a check is under way")
        self.changes, self.problems = None, []
        threading.Thread(target=self._check, args=[site, by], name="update", daemon=True).start()

    def _check(self, site: Site, by: str) -> None:
        try:
            from trilatch.update import poll  # TUF is slow to load

            outcome = poll.check(site, by=by)
            self.changes, self.problems = outcome.changes, outcome.problems
        except (TrilatchError, OSError) as error:
            self.changes, self.problems = [], [str(error)]
        finally:
            self._busy.release()
