from contextlib import closing

import pytest

from tests.faults.writers import Writers
from tests.support import programs
from tests.support.server import POSTGRES_URL, Deployment, wait_until

pytestmark = pytest.mark.skipif(not POSTGRES_URL, reason="Needs TEMBORY_TEST_DATABASE_URL.")
SERVER_CONNECTIONS = 3


def test_turns_and_jobs_pass_through_pgbouncer_in_transaction_mode_and_leave_nothing_in_its_sessions(model):
    import psycopg

    with Deployment(SLM_URL=model.url, SLM_MODEL="m") as deployment:
        # It admits 15 clients, as Supabase's smallest plans do. The tables are made through it too.
        pooled = programs.pgbouncer(deployment, connections=SERVER_CONNECTIONS)
        deployment.variables["DATABASE_URL"] = f"{pooled}?pgbouncer=true"
        key, server = deployment.key(), deployment.serve()
        writers = Writers([server], key, count=20, each=4)
        writers.join()
        assert len(writers.acknowledged) == 80, writers.refusals
        writers.assert_each_is_stored_once(deployment)
        assert "bk_" in server.post("/api/v1/load", {"threadId": "t0", "input": "E agora?"}, key=key)[1]["context"]
        # An export reads through what would be a cursor on the server.
        exported = server.get("/api/v1/export", key=key)[1]
        assert all(f'bk_{number}"' in exported for number in range(80))
        wait_until(lambda: deployment.rows("SELECT 1 FROM memory_summary WHERE source='model'"), "a summary")
        assert server.post("/api/v1/erase", {"threadId": "t1"}, key=key)[1]["erased"]
        deployment.wait_for_jobs()
        assert deployment.rows("SELECT error FROM memory_job WHERE status='failed'") == []
        assert '"error"' not in server.log

        left = (
            "SELECT current_setting('enable_seqscan'), (SELECT count(*) FROM pg_prepared_statements), "
            "(SELECT count(*) FROM pg_cursors WHERE name<>''), "
            "(SELECT count(*) FROM pg_locks WHERE locktype='advisory' AND pid=pg_backend_pid())"
        )
        with closing(psycopg.connect(pooled, autocommit=True, prepare_threshold=None)) as neighbour:
            assert {neighbour.execute(left).fetchone() for _ in range(4 * SERVER_CONNECTIONS)} == {("on", 0, 0, 0)}


def test_the_tables_are_withheld_from_the_roles_that_supabase_serves_to_the_public():
    with Deployment() as deployment:
        deployment.rows("DO $$ BEGIN CREATE ROLE anon; EXCEPTION WHEN duplicate_object THEN END $$")
        deployment.rows("ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon")
        deployment.rows("CREATE TABLE their_own (id int)")
        deployment.run("migrate")
        readable = "SELECT DISTINCT table_name FROM information_schema.table_privileges WHERE grantee='anon'"
        assert deployment.rows(readable) == [("their_own",)]
