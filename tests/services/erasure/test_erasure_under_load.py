from concurrent.futures import ThreadPoolExecutor
from itertools import count
from threading import Event

from tests.support.server import Deployment, wait_until


def test_erasures_during_saves_fail_nothing_and_disturb_no_other_thread():
    with Deployment() as deployment, ThreadPoolExecutor(3) as pool:
        key, server, done, statuses = deployment.key(), deployment.serve(), Event(), []

        def keep_talking(**names):
            for turns in count(1):
                said = {**names, "input": f"message {turns}"}
                for route, body in (("load", said), ("save", said | {"output": "ok", "profile": {"n": turns}})):
                    statuses.append(server.post(f"/api/v1/{route}", body, key=key)[0])
                if done.is_set():
                    return turns

        talkers = [
            pool.submit(keep_talking, threadId="erased", contactId="ana"),
            pool.submit(keep_talking, threadId="family", contactId="ana", group=True),
            pool.submit(keep_talking, threadId="family", contactId="caio", group=True),
        ]
        try:
            for target in ({"threadId": "erased"}, {"contactId": "ana"}) * 2:
                so_far = len(statuses)
                wait_until(lambda so_far=so_far: len(statuses) > so_far + 12)
                statuses.append(server.post("/api/v1/erase", target, key=key)[0])
        finally:
            done.set()
        *_, turns_of_caio = [talker.result() for talker in talkers]
        server.post("/api/v1/erase", {"contactId": "ana"}, key=key)
        assert set(statuses) == {200}, server.log
        assert deployment.rows("SELECT count(*) FROM memory_execution") == [(turns_of_caio,)]
        assert deployment.rows("SELECT external_id FROM memory_contact") == [("caio",)]
