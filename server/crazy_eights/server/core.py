"""The server without sockets, threads or an event loop: wiring, recovery and the commit cycle."""

from collections.abc import Callable
from logging import ERROR

from crazy_eights.server.auth import AdmissionControl
from crazy_eights.server.context import ServerContext
from crazy_eights.server.handlers import RequestHandlers
from crazy_eights.server.log import format_error_location, log_event
from crazy_eights.server.storage.snapshot import deserialize_table
from crazy_eights.server.storage.store import Store
from crazy_eights.server.tables.registry import TableRegistry
from crazy_eights.util.errors import UserError

_STORAGE_ERROR_REASON = "the server cannot save to its disk, and holds your seat until it can"


class ServerCore:
    """The caller advances `context.timers.now`, feeds connections and calls `commit_and_flush`."""

    def __init__(self, context: ServerContext, store: Store) -> None:
        """Restore the tables of `store`, which the caller closes. Raises UserError."""
        self.context, self.store = context, store
        self.registry = self._restore_tables()
        self.admission = AdmissionControl(context, store.banned_addresses)
        self.handlers = RequestHandlers(context, self.registry, self.admission)
        self.backlog_bytes = 0  # Unsent bytes of all connections.
        self.storage_error: UserError | None = None  # Once set, nothing more is committed.
        self.on_shutdown: Callable[[], object] = lambda: None

    def commit_and_flush(self) -> None:
        """End the batch: run due timers, commit the changes, and only then write the replies."""
        timers, batch = self.context.timers, self.context.batch
        if timers.next_deadline <= timers.now:
            timers.run_due_timers()
        while True:
            if batch.journal or batch.dirty_table_ids:
                try:
                    if not self.storage_error:
                        self.store.commit_batch(batch, self.registry.tables_by_id)
                except UserError as error:
                    self.handle_storage_error(error)
                batch.clear_changes()
            # A failed write drops a connection, which is another change to commit and announce.
            if not batch.flush_replies():
                return

    def handle_storage_error(self, error: UserError) -> None:
        """Discard the replies that can no longer be committed, and shut down."""
        self.storage_error = self.storage_error or error
        self.context.batch.discard_all_replies()
        self.shut_down(_STORAGE_ERROR_REASON)

    def shut_down(self, reason: str) -> None:
        """Send `bye` to every client. The tables stay as they are, for the next start."""
        if self.admission.shutdown_reason:
            return
        log_event("stopping", reason=reason, connections=len(self.admission.sessions))
        self.on_shutdown()
        for table in self.registry.tables_by_id.values():
            table.suspend_play()
        self.admission.shut_down(reason)

    def _restore_tables(self) -> TableRegistry:
        stored_tables, last_table_id = self.store.load_tables()
        registry, damaged_tables = TableRegistry(self.context, last_table_id), []
        for stored in stored_tables:
            try:
                table = deserialize_table(self.context, stored)
            except Exception as error:
                fault = format_error_location(error)
                log_event("table_set_aside", ERROR, id=stored.id, fault=fault)
                damaged_tables.append(stored)
            else:
                registry.register_table(table)
                table.restart_timers()
        self.store.commit_recovery(registry.tables_by_id.values(), damaged_tables)
        return registry
