"""Clients that save as n8n does, and remember what the server acknowledged."""

import http.client
import itertools
import threading

from tests.support.server import wait_until


def turn(thread, number):
    return {
        "threadId": thread,
        "messageId": f"m{number}",
        "input": f"Quero marcar o horário {number}",
        "output": "Marcado. " + "Até lá! " * 30,
        "toolCalls": [{"name": "create_booking", "input": {"slot": number}, "output": {"bookingId": f"bk_{number}"}}],
    }


class Writers:
    """Each saves until it gets anything but a 200. They share two threads, so they contend."""

    def __init__(self, servers, key, *, count=4, each=100_000):
        self.key, self.acknowledged, self.unanswered, self.refusals = key, {}, [], []
        self._numbers = itertools.count()
        self._threads = [
            threading.Thread(target=self._write, args=[servers[n % len(servers)], f"t{n // 2 % 2}", each], daemon=True)
            for n in range(count)
        ]
        for thread in self._threads:
            thread.start()

    def wait_for(self, saves):
        wait_until(lambda: len(self.acknowledged) >= saves or self.refusals, f"{saves} saves")
        assert not self.refusals

    def join(self):
        for thread in self._threads:
            thread.join(120)

    def retry_on(self, server):
        while self.unanswered:
            body = self.unanswered.pop()
            status, reply = server.post("/api/v1/save", body, key=self.key)
            assert status == 200, reply
            self.acknowledged[body["messageId"]] = reply["turn"]

    def assert_each_is_stored_once(self, deployment):
        stored = deployment.rows(
            "SELECT message_id, turn, (SELECT count(*) FROM memory_toolevent WHERE execution_id=e.id) "
            "FROM memory_execution e"
        )
        assert sorted(stored) == sorted((message, number, 1) for message, number in self.acknowledged.items())
        turns = "SELECT count(*), count(DISTINCT turn), max(turn) FROM memory_execution GROUP BY thread_id"
        assert all(count == distinct == highest for count, distinct, highest in deployment.rows(turns))

    def _write(self, server, thread, each):
        for _ in range(each):
            body = turn(thread, next(self._numbers))
            try:
                status, reply = server.post("/api/v1/save", body, key=self.key)
            except (OSError, http.client.HTTPException):
                status, reply = None, None
            if status != 200:
                self.unanswered.append(body)
                if status:
                    self.refusals.append((status, reply))
                return
            self.acknowledged[body["messageId"]] = reply["turn"]
