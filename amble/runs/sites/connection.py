"""All that is said to a Dask scheduler, and what its failures mean to the user."""

import asyncio
import pickle
from collections.abc import Callable, Coroutine
from concurrent.futures import CancelledError, Future
from contextlib import AsyncExitStack
from threading import Thread
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker

from amble.errors import InputError
from amble.parallel import Outcome
from amble.runs.progress import say
from amble.runs.sites.parcels import IDENTITY, OURS

_CONNECT_S, _SILENCE_S, _POLL_S, _CLOSE_S = 10, 60, 1, 2


def _address_of(scheduler: Any) -> tuple[str, Any]:
    """With the credentials of a cluster or a client. An address takes those in Dask's settings."""
    if isinstance(scheduler, Client) and scheduler.scheduler:
        return scheduler.scheduler.address, scheduler.security
    address = getattr(scheduler, "scheduler_address", scheduler)
    if not isinstance(address, str) or not address.strip().rpartition(":")[2].strip("/"):
        raise InputError(
            "scheduler takes an address such as tcp://node1:8786, or a running Dask cluster or "
            f"client; got {scheduler!r:.60}"
        )
    return address.strip(), getattr(scheduler, "security", None)


class Connection:
    """Its coroutines run in a thread of its own, by `start`.

    Dask's blocking client would wait for ever on a port that accepts and then says nothing.
    """

    def __init__(self, scheduler: object, on_loss: Callable[[OSError], None]) -> None:
        self.address, security = _address_of(scheduler)
        self.threads = 0  # Of all the workers together.
        self._on_loss, self._requests = on_loss, 0
        self._opened: Future[asyncio.AbstractEventLoop] = Future()
        self._closing: Future[None] = Future()
        self._thread = Thread(target=asyncio.run, args=(self._serve(security),), daemon=True)
        self._thread.start()
        try:
            self._loop = self._opened.result()
        except BaseException:
            self.close()
            raise

    def start(self, request: Coroutine[Any, Any, Outcome]) -> Future[Outcome]:
        return asyncio.run_coroutine_threadsafe(request, self._loop)

    def close(self) -> None:
        """The scheduler then drops whatever we still had waiting."""
        self._closing.set_result(None)
        self._thread.join(_CLOSE_S)

    async def _serve(self, security: Any) -> None:
        async with AsyncExitStack() as opened:
            try:
                how = {"timeout": _CONNECT_S, "security": security, "set_as_default": False}
                self._client: Any = Client(self.address, asynchronous=True, **how)
                opened.push_async_callback(self._client.close)
                await asyncio.wait_for(self._client, 1.1 * _CONNECT_S)
            except Exception as error:
                cause = str(error.__cause__ or error).rpartition(">: ")[2] or "no answer"
                fault = f"cannot reach a Dask scheduler at {self.address}: {cause}"
                self._opened.set_exception(InputError(fault))
                return
            opened.callback(asyncio.create_task(self._watch()).cancel)
            self._opened.set_result(asyncio.get_running_loop())
            await asyncio.wrap_future(self._closing)

    def _lost(self) -> OSError:
        return ConnectionError(f"lost the Dask scheduler at {self.address}")

    async def _count_threads(self) -> None:
        self.threads = sum((await asyncio.wait_for(self._client.nthreads(), _SILENCE_S)).values())

    async def _watch(self) -> None:
        waiting = False
        while self._client.status == "running":
            try:
                await self._count_threads()
            except OSError:
                break
            if self._requests and not self.threads and not waiting:
                say(f"The scheduler at {self.address} has no workers: waiting for one to join")
                waiting = True
            waiting = waiting and not self.threads
            await asyncio.sleep(_POLL_S)
        self._on_loss(self._lost())

    async def deliver(self, parcels: list[bytes]) -> list[bytes | None]:
        """The workers' replies. Dask gives the parcels of a worker that dies to another."""
        batch = uuid4().hex
        keys = [f"amble-{batch}-{number}" for number in range(len(parcels))]
        self._requests += 1
        try:
            return list(
                await self._client.gather(self._client.map(pickle.loads, parcels, key=keys))
            )
        except KilledWorker as error:
            deaths = error.allowed_failures + 1
            raise OSError(
                f"{deaths} workers died on the same trials, perhaps for want of memory"
            ) from None
        except Exception as error:
            if isinstance(error, CancelledError) or self._client.status != "running":
                raise self._lost() from None
            await self._check_workers()  # One that joined late may be the cause.
            raise
        finally:
            self._requests -= 1

    async def prepare_workers(self, parcel: bytes) -> None:
        """Wait for a worker. Then have each open the parcel, and so load what it will need."""
        await self._check_workers()
        await self.deliver([parcel])  # As a task, since an adaptive cluster starts workers for one.
        for reply in (await self._on_each(pickle.loads, parcel)).values():
            if isinstance(reply, Exception):
                await self._check_workers()
                raise reply
        await self._count_threads()

    async def _on_each(self, function: Callable[..., Any], *arguments: object) -> dict[str, Any]:
        """What each worker returns or raises, but for those that die meanwhile."""
        replies = await self._client.run(function, *arguments, on_error="return")
        return {worker: each for worker, each in replies.items() if not isinstance(each, OSError)}

    async def _check_workers(self) -> None:
        for worker, found in (await self._on_each(eval, IDENTITY, {})).items():
            if found != OURS:
                has = f"no amble that it can import ({found})"
                raise InputError(
                    f"the worker at {worker} has {found if isinstance(found, str) else has}, and "
                    f"this machine has {OURS}: install the same on both"
                ) from None
