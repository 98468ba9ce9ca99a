START TRANSACTION ISOLATION LEVEL READ COMMITTED;

SELECT pg_advisory_xact_lock(1308255175);

CREATE TABLE IF NOT EXISTS pq_migration (
	version BIGINT NOT NULL,
	oldest_code_version BIGINT NOT NULL,
	applied_at BIGINT NOT NULL,
	PRIMARY KEY (version)
);

CREATE TABLE IF NOT EXISTS pq_job (
	id TEXT COLLATE "C" NOT NULL,
	status TEXT COLLATE "C" NOT NULL,
	run_at BIGINT NOT NULL,
	created_at BIGINT NOT NULL,
	retry_attempt BIGINT NOT NULL,
	stall_count BIGINT NOT NULL,
	claim_rank BIGINT,
	wake_at BIGINT,
	expires_at BIGINT,
	started_at BIGINT,
	finished_at BIGINT,
	locked_until BIGINT,
	token TEXT COLLATE "C",
	instance_name TEXT COLLATE "C",
	idempotency_key TEXT COLLATE "C",
	schedule_name TEXT COLLATE "C",
	queue TEXT COLLATE "C" NOT NULL,
	priority BIGINT NOT NULL,
	timeout_ms BIGINT,
	expire_in_ms BIGINT,
	singleton_key TEXT COLLATE "C",
	retry TEXT,
	metadata TEXT,
	data TEXT NOT NULL,
	return_value TEXT,
	error TEXT,
	PRIMARY KEY (id)
);

CREATE INDEX IF NOT EXISTS pq_job_by_claim ON pq_job (queue, claim_rank, run_at, id) WHERE claim_rank IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_expiry ON pq_job (expires_at) WHERE expires_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_finish ON pq_job (queue, status, finished_at) WHERE finished_at IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_status ON pq_job (status, queue, id);

CREATE INDEX IF NOT EXISTS pq_job_by_wake ON pq_job (queue, wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE IF NOT EXISTS pq_key (
	digest TEXT COLLATE "C" NOT NULL,
	job_id TEXT COLLATE "C" NOT NULL,
	PRIMARY KEY (digest)
);

CREATE TABLE IF NOT EXISTS pq_lease (
	job_id TEXT COLLATE "C" NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	locked_until BIGINT NOT NULL,
	PRIMARY KEY (job_id, token)
);

CREATE TABLE IF NOT EXISTS pq_queue (
	name TEXT COLLATE "C" NOT NULL,
	paused BIGINT NOT NULL,
	PRIMARY KEY (name)
);

CREATE TABLE IF NOT EXISTS pq_instance (
	name TEXT COLLATE "C" NOT NULL,
	paused BIGINT NOT NULL,
	alive_until BIGINT NOT NULL,
	last_seen_at BIGINT,
	queues TEXT NOT NULL,
	PRIMARY KEY (name)
);

CREATE TABLE IF NOT EXISTS pq_schedule (
	name TEXT COLLATE "C" NOT NULL,
	cron TEXT COLLATE "C",
	timezone TEXT COLLATE "C" NOT NULL,
	every_ms BIGINT,
	next_run_at BIGINT NOT NULL,
	last_run_at BIGINT,
	queue TEXT COLLATE "C" NOT NULL,
	priority BIGINT NOT NULL,
	timeout_ms BIGINT,
	expire_in_ms BIGINT,
	singleton_key TEXT COLLATE "C",
	retry TEXT,
	metadata TEXT,
	data TEXT NOT NULL,
	PRIMARY KEY (name)
);

CREATE INDEX IF NOT EXISTS pq_schedule_by_next_run ON pq_schedule (next_run_at);

ALTER TABLE pq_job ADD COLUMN IF NOT EXISTS task TEXT COLLATE "C";

ALTER TABLE pq_job ADD COLUMN IF NOT EXISTS "group" TEXT COLLATE "C";

ALTER TABLE pq_job ADD COLUMN IF NOT EXISTS tags TEXT;

ALTER TABLE pq_schedule ADD COLUMN IF NOT EXISTS task TEXT COLLATE "C";

ALTER TABLE pq_schedule ADD COLUMN IF NOT EXISTS "group" TEXT COLLATE "C";

ALTER TABLE pq_schedule ADD COLUMN IF NOT EXISTS tags TEXT;

ALTER TABLE pq_schedule ADD COLUMN IF NOT EXISTS declared_until BIGINT;

ALTER TABLE pq_schedule ADD COLUMN IF NOT EXISTS replaced TEXT COLLATE "C";

ALTER TABLE pq_job ADD COLUMN IF NOT EXISTS debounce TEXT;

ALTER TABLE pq_job ADD COLUMN IF NOT EXISTS parent_ids TEXT;

ALTER TABLE pq_job ADD COLUMN IF NOT EXISTS even_if_failed BIGINT;

ALTER TABLE pq_instance ADD COLUMN IF NOT EXISTS problem TEXT COLLATE "C";

ALTER TABLE pq_instance ADD COLUMN IF NOT EXISTS limits TEXT;

ALTER TABLE pq_instance ADD COLUMN IF NOT EXISTS limits_at BIGINT;

CREATE INDEX IF NOT EXISTS pq_job_by_task ON pq_job (task, id) WHERE task IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_group ON pq_job ("group", id) WHERE "group" IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_turn ON pq_job (queue, "group", claim_rank, run_at, id) WHERE claim_rank IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_line ON pq_job (queue, "group", created_at, id) WHERE "group" IS NOT NULL AND finished_at IS NULL;

CREATE TABLE IF NOT EXISTS pq_tag (
	job_id TEXT COLLATE "C" NOT NULL,
	name TEXT COLLATE "C" NOT NULL,
	PRIMARY KEY (job_id, name)
);

CREATE INDEX IF NOT EXISTS pq_tag_by_name ON pq_tag (name, job_id);

CREATE TABLE IF NOT EXISTS pq_attempt (
	job_id TEXT COLLATE "C" NOT NULL,
	ordinal BIGINT NOT NULL,
	started_at BIGINT NOT NULL,
	finished_at BIGINT NOT NULL,
	instance_name TEXT COLLATE "C",
	error TEXT,
	PRIMARY KEY (job_id, ordinal)
);

CREATE TABLE IF NOT EXISTS pq_progress (
	job_id TEXT COLLATE "C" NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	report TEXT NOT NULL,
	PRIMARY KEY (job_id)
);

CREATE TABLE IF NOT EXISTS pq_gate (
	queue TEXT COLLATE "C" NOT NULL,
	turn TEXT COLLATE "C",
	is_awaited BIGINT NOT NULL,
	PRIMARY KEY (queue)
);

CREATE TABLE IF NOT EXISTS pq_place (
	job_id TEXT COLLATE "C" NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	kept_until BIGINT NOT NULL,
	queue TEXT COLLATE "C" NOT NULL,
	"group" TEXT COLLATE "C",
	PRIMARY KEY (job_id, token, kept_until)
);

CREATE INDEX IF NOT EXISTS pq_place_by_queue ON pq_place (queue);

CREATE TABLE IF NOT EXISTS pq_start_log (
	lane TEXT COLLATE "C" NOT NULL,
	started_at BIGINT NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	jobs BIGINT NOT NULL,
	kept_until BIGINT NOT NULL,
	PRIMARY KEY (lane, started_at, token)
);

CREATE INDEX IF NOT EXISTS pq_start_log_by_age ON pq_start_log (kept_until);

CREATE TABLE IF NOT EXISTS pq_group_rule (
	lane TEXT COLLATE "C" NOT NULL,
	queue TEXT COLLATE "C" NOT NULL,
	name TEXT COLLATE "C" NOT NULL,
	paused BIGINT NOT NULL,
	fleet_limit TEXT COLLATE "C",
	PRIMARY KEY (lane)
);

CREATE INDEX IF NOT EXISTS pq_group_rule_by_queue ON pq_group_rule (queue);

CREATE TABLE IF NOT EXISTS pq_process (
	token TEXT COLLATE "C" NOT NULL,
	instance_name TEXT COLLATE "C" NOT NULL,
	host TEXT COLLATE "C" NOT NULL,
	pid BIGINT NOT NULL,
	last_seen_at BIGINT NOT NULL,
	alive_until BIGINT NOT NULL,
	queues TEXT NOT NULL,
	PRIMARY KEY (token)
);

CREATE TABLE IF NOT EXISTS pq_stopping (
	job_id TEXT COLLATE "C" NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	kept_until BIGINT NOT NULL,
	PRIMARY KEY (job_id, token)
);

CREATE TABLE IF NOT EXISTS pq_debounce (
	digest TEXT COLLATE "C" NOT NULL,
	job_id TEXT COLLATE "C" NOT NULL,
	PRIMARY KEY (digest)
);

CREATE INDEX IF NOT EXISTS pq_debounce_by_job ON pq_debounce (job_id);

CREATE TABLE IF NOT EXISTS pq_edge (
	parent_id TEXT COLLATE "C" NOT NULL,
	job_id TEXT COLLATE "C" NOT NULL,
	wave BIGINT NOT NULL,
	kind BIGINT NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
);

CREATE INDEX IF NOT EXISTS pq_edge_by_job ON pq_edge (job_id, wave, parent_id);

CREATE TABLE IF NOT EXISTS pq_blocker (
	parent_id TEXT COLLATE "C" NOT NULL,
	job_id TEXT COLLATE "C" NOT NULL,
	wave BIGINT NOT NULL,
	kind BIGINT NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
);

CREATE INDEX IF NOT EXISTS pq_blocker_by_job ON pq_blocker (job_id, wave, parent_id);

CREATE TABLE IF NOT EXISTS pq_step (
	job_id TEXT COLLATE "C" NOT NULL,
	name TEXT COLLATE "C" NOT NULL,
	kind TEXT COLLATE "C" NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	state BIGINT NOT NULL,
	ordinal BIGINT NOT NULL,
	due_at BIGINT,
	saved_at BIGINT NOT NULL,
	data TEXT,
	PRIMARY KEY (job_id, name)
);

CREATE TABLE IF NOT EXISTS pq_message (
	job_id TEXT COLLATE "C" NOT NULL,
	name TEXT COLLATE "C" NOT NULL,
	token TEXT COLLATE "C" NOT NULL,
	data TEXT NOT NULL,
	PRIMARY KEY (job_id, name)
);

ALTER TABLE pq_job SET (autovacuum_vacuum_scale_factor = 0.01, autovacuum_vacuum_threshold = 10000, autovacuum_vacuum_cost_delay = 1, autovacuum_analyze_scale_factor = 0.02, vacuum_index_cleanup = on, vacuum_truncate = off);

DO $grants$ DECLARE held record; BEGIN
FOR held IN
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE quote_ident(pg_get_userbyid(grantee)) END AS holder,
        string_agg(DISTINCT privilege_type, ', ') AS privileges
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner)))
    WHERE pg_class.oid = to_regclass('pq_job') AND pg_get_userbyid(grantee) <> current_user
        AND privilege_type IN ('SELECT', 'INSERT', 'UPDATE', 'DELETE')
    GROUP BY grantee
LOOP
    EXECUTE 'GRANT ' || held.privileges || ' ON pq_tag, pq_attempt, pq_progress, pq_gate, pq_place, pq_start_log, pq_group_rule, pq_process, pq_stopping, pq_debounce, pq_edge, pq_blocker, pq_step, pq_message TO ' || held.holder;
END LOOP;
END $grants$;

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (1, 1, (CAST(date_part('epoch', statement_timestamp()) * 1000 AS bigint)));

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (2, 1, (CAST(date_part('epoch', statement_timestamp()) * 1000 AS bigint)));

COMMIT;

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-14a9-7e13-b707-39d9fc427b79', 'COMPLETED', 1735711898813, 1735711898813, 0, 0, NULL, NULL, NULL, 1735711898825, 1735711898851, NULL, 'ddc7ceee683a8e5c', 'ouvrière-1', 'completed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'completed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"completed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-14ee-7390-aa7f-57fc4d05c29c', 'FAILED', 1735711898869, 1735711898869, 0, 0, NULL, NULL, NULL, 1735711898871, 1735711898890, NULL, '530bb5c237e96bdb', 'ouvrière-1', 'failed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'failed único', '{"max_attempts":1,"delay_seconds":0,"backoff":null}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"failed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-1516-7427-bee0-1f90da154347', 'RETRY', 1735715498951, 1735711898910, 1, 0, NULL, 1735715498951, NULL, 1735711898917, NULL, NULL, '1d8b7bcbd85cf087', 'ouvrière-1', 'retrying clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'retrying único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"retrying","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-1558-7dbd-b060-7ca4f1be0336', 'ACTIVE', 1735711898977, 1735711898977, 0, 0, NULL, NULL, NULL, 1735711898983, NULL, 1735711928983, '51ba405df9ee5ad0', 'ouvrière-1', 'running clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'running único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"running","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-156a-7991-8e37-5fbab7868da2', 'CANCELLED', 1735711898998, 1735711898998, 0, 0, NULL, NULL, NULL, NULL, 1735711899026, NULL, NULL, NULL, 'cancelled clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'cancelled único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"cancelled","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-15a4-7701-9c52-68e373e36dc4', 'EXPIRED', 1735711899050, 1735711899050, 0, 0, NULL, NULL, NULL, NULL, 1735711899118, NULL, NULL, NULL, 'expired clé 🔑', NULL, 'envíos 📦', -7, 600500, 1, 'expired único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"expired","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-160a-732d-91dd-5d5a6b1bd510', 'PENDING', 1735711899153, 1735711899153, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'due único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"due","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-1616-79e5-b07c-0352a15268d6', 'PENDING', 1735715499172, 1735711899172, 0, 0, NULL, 1735715499172, NULL, NULL, NULL, NULL, NULL, NULL, 'delayed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'delayed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"delayed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-162b-7960-8a95-1b66c0c42ab0', 'PENDING', 1735711899187, 1735711899187, 0, 0, 7, NULL, 1735715499187, NULL, NULL, NULL, NULL, NULL, 'expiring clé 🔑', NULL, 'envíos 📦', -7, 600500, 3600000, 'expiring único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"expiring","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-1636-7304-b096-3c8a09509bfb', 'PENDING', 221750784000000, 1735711899197, 0, 0, NULL, 221750784000000, NULL, NULL, NULL, NULL, NULL, NULL, 'distant clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'distant único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"distant","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-1641-7a4a-8f0a-2b95659dbb38', 'PENDING', 1735711899203, 1735711899203, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paused clé 🔑', NULL, 'zurückgestellt', -7, 600500, NULL, 'paused único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"paused","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', 'PENDING', 1735715499374, 1735711899374, 0, 0, NULL, 1735715499374, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"parent","parcel":{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}}', NULL, NULL, 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8', 'FAILED', 1735711899374, 1735711899374, 0, 0, NULL, NULL, NULL, 1735711899398, 1735711899431, NULL, '26d8cafee6fe8745', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cause"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/features.py\", line 62, in _weigh\n    raise ValueError(TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea9', 'PENDING', 1735711899374, 1735711899374, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"blocked","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eaa', 'CANCELLED', 1735711899374, 1735711899374, 0, 0, NULL, NULL, NULL, NULL, 1735711899591, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cancelled for cause","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"DependencyError","message":"Job 01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8, which it comes after, is FAILED. The cause is job 01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8.","traceback":""}', NULL, NULL, NULL, NULL, '["01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eab', 'PENDING', 1735711899374, 1735711899374, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"undeterred","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8","01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7"]', 1);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eac', 'PENDING', 1735715499374, 1735711899374, 0, 0, NULL, 1735715499374, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"first in line","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ead', 'PENDING', 1735711899374, 1735711899374, 0, 0, -9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 9, NULL, NULL, NULL, NULL, NULL, '{"case":"second in line","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eae', 'PENDING', 1735715499374, 1735711899374, 0, 0, NULL, 1735715499374, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"debounced","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, '{"key":"rebond 🏀","wait_seconds":3600,"max_wait_seconds":7200}', NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eaf', 'ACTIVE', 1735711899374, 1735711899374, 0, 0, NULL, NULL, NULL, 1735711899570, NULL, 1735711929570, '9c71709df1367bac', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"progressing","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb0', 'CANCELLED', 1735711899374, 1735711899374, 0, 0, NULL, NULL, NULL, 1735711899570, 1735711900251, NULL, '9c71709df1367bac', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"stopping","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb1', 'PENDING', 1735711899374, 1735711899374, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"in a paused group","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'en pause ⏸', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb2', 'PENDING', 1735715500006, 1735711899374, 0, 0, NULL, 1735715500006, NULL, 1735711899968, NULL, NULL, '4f35f314044ac041', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"sleeping","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb3', 'PENDING', 1735711899863, 1735711899374, 0, 0, NULL, NULL, NULL, 1735711900025, NULL, NULL, '1ee754cc2ba4e1a6', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"receiving","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 'PENDING', 1735711899917, 1735711899374, 0, 0, NULL, NULL, NULL, 1735711900067, NULL, NULL, 'd85dee3dee7982fc', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"supervising","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-19ba-75d1-9714-4d32f12329ca', 'COMPLETED', 1735711900098, 1735711900098, 0, 0, NULL, NULL, NULL, 1735711900103, 1735711900109, NULL, '642ba9b936560580', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"quick child"}', '250', NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-19ba-75d1-9714-4d32f12329cb', 'PENDING', 1735715500098, 1735711900098, 0, 0, NULL, 1735715500098, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"late child"}', NULL, NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_key (digest, job_id)
VALUES ('1a274f9cb8e7cb8176e5110c129db332a868430a6860eb54a7da4380d1dc75ee', '01a2cfe0-1516-7427-bee0-1f90da154347');

INSERT INTO pq_key (digest, job_id)
VALUES ('2024592a47c5f513763126ff6c5962f661afc419b4b72b1b7d2af4e67ef669a5', '01a2cfe0-15a4-7701-9c52-68e373e36dc4');

INSERT INTO pq_key (digest, job_id)
VALUES ('259f93b879b165af9d68f98fd8ad4fc13d0b205887141e0fb08b1ad13a1d3ddd', '01a2cfe0-1558-7dbd-b060-7ca4f1be0336');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e566f401714d2c1d34a62ff4818c3fb4635da4f306d8809c8e8b292b14e21a2', '01a2cfe0-1636-7304-b096-3c8a09509bfb');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e658477b693f69748651804fb28268e49689b3a50459082ddfac83315f87aa4', '01a2cfe0-1516-7427-bee0-1f90da154347');

INSERT INTO pq_key (digest, job_id)
VALUES ('358d81512a3b04ccc35e79cc7d5a34c7d9b668c1b7b20576e8c5b4be397515ab', '01a2cfe0-14ee-7390-aa7f-57fc4d05c29c');

INSERT INTO pq_key (digest, job_id)
VALUES ('48faed19df94994ae7136585de918f7fdb504254e5d0a4fcb5f12378c8435474', '01a2cfe0-162b-7960-8a95-1b66c0c42ab0');

INSERT INTO pq_key (digest, job_id)
VALUES ('56b76d2a48ad56fefaac3f524a40c2e985b5dc55e1d3c296f05c06e6bce86fca', '01a2cfe0-1616-79e5-b07c-0352a15268d6');

INSERT INTO pq_key (digest, job_id)
VALUES ('6026dab7153dd04cb6838dba861762031c5180cd0dcadb59e9e6d3a771a8ddad', '01a2cfe0-1641-7a4a-8f0a-2b95659dbb38');

INSERT INTO pq_key (digest, job_id)
VALUES ('8b49b2f5bdaa2084350cc6a7991e13f998fd341ed5e1e6165d02de8d6145b73c', '01a2cfe0-1641-7a4a-8f0a-2b95659dbb38');

INSERT INTO pq_key (digest, job_id)
VALUES ('a4c8dd6aaef0a77d4ca9d249088c407743a73c166ea9d07dea1baff4fce68c5b', '01a2cfe0-14a9-7e13-b707-39d9fc427b79');

INSERT INTO pq_key (digest, job_id)
VALUES ('a8e623ab2df9a7fce16765075f8eb2f26e63f9a4359776316de866426d98ce09', '01a2cfe0-156a-7991-8e37-5fbab7868da2');

INSERT INTO pq_key (digest, job_id)
VALUES ('aa1ca2f9c507d506d87b2fb65c1d0c916907136eb8bf6ab1910d02c22397afc6', '01a2cfe0-160a-732d-91dd-5d5a6b1bd510');

INSERT INTO pq_key (digest, job_id)
VALUES ('af05fd44885a9f1378f9ca7ff14bfe7a6418fa136a1a0a5ae8703475807b870c', '01a2cfe0-1558-7dbd-b060-7ca4f1be0336');

INSERT INTO pq_key (digest, job_id)
VALUES ('b5a1d19f697067f9415950d9aecafe972572e15fd5fee2ab755a7c42f85f715c', '01a2cfe0-162b-7960-8a95-1b66c0c42ab0');

INSERT INTO pq_key (digest, job_id)
VALUES ('b6fbe8b73f495876a86e638a84b9dcb88ae2f28c7d3695e4b4eca2682a519e26', '01a2cfe0-1616-79e5-b07c-0352a15268d6');

INSERT INTO pq_key (digest, job_id)
VALUES ('ba20f961904ed7209ea4e344ece84491c81a362ec985012ee5eba521702a22fe', '01a2cfe0-160a-732d-91dd-5d5a6b1bd510');

INSERT INTO pq_key (digest, job_id)
VALUES ('bb9331978858dde255b131b294e91dea02a5db83b33f218e3e6441450178757f', '01a2cfe0-1636-7304-b096-3c8a09509bfb');

INSERT INTO pq_lease (job_id, token, locked_until)
VALUES ('01a2cfe0-1558-7dbd-b060-7ca4f1be0336', '51ba405df9ee5ad0', 1735715499008);

INSERT INTO pq_queue (name, paused)
VALUES ('zurückgestellt', 1);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-1', 0, 1735711902391, 1735711900391, '["envíos 📦","limitée","ordonnée","tâches","étapes"]', NULL, '{"limitée":{"fleet_limit":{"concurrency":5,"rate_max":100,"rate_duration_seconds":3600},"groups":{"concurrency":1,"rate_max":null,"rate_duration_seconds":null,"ordered":false},"batching":null},"ordonnée":{"fleet_limit":null,"groups":{"concurrency":null,"rate_max":null,"rate_duration_seconds":null,"ordered":true},"batching":null}}', 1735711900391);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-2', 1, 0, NULL, '[]', NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('boutique.ranger', NULL, 'UTC', 3600000, 201735715499306, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{}', 'boutique.ranger', NULL, NULL, 1735711902391, 'c14a9dc81a4c1f7429da453a7b403e241257333a0976419364c4ffbaa9108fa3');

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('résumé ⏰', '30 3 * * *', 'Europe/Paris', NULL, 1735785000000, NULL, 'envíos 📦', -7, 600500, NULL, NULL, '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"scheduled","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('étiqueté', NULL, 'UTC', 3600000, 201735715499349, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"labelled tick"}', 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL);

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', 'commande:7');

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', 'été ☀');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-14ee-7390-aa7f-57fc4d05c29c', 1, 1735711898871, 1735711898883, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-1516-7427-bee0-1f90da154347', 1, 1735711898917, 1735711898933, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8', 1, 1735711899398, 1735711899415, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/features.py\", line 62, in _weigh\n    raise ValueError(TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eaf', '9c71709df1367bac', '{"done": 3, "total": 7.5, "message": "Zo\u00eb''s \u00abcaf\u00e9\u00bb \u4e2d\u6587 \ud83e\udd86 \\ 100%"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb0', '9c71709df1367bac', '{"done": 3, "total": 7.5, "message": "Zo\u00eb''s \u00abcaf\u00e9\u00bb \u4e2d\u6587 \ud83e\udd86 \\ 100%"}');

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('bc54ab6a10d1d5433f60424a249c556398abd204ed5931de08c3aff738036972', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('limitée', 'locataire:é', 1);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('ordonnée', NULL, 1);

INSERT INTO pq_place (job_id, token, kept_until, queue, "group")
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb0', '9c71709df1367bac', 1735711929570, 'limitée', 'locataire:é');

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 1735711899644, '9c71709df1367bac', 2, 1735715499695);

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', 1735711899644, '9c71709df1367bac', 2, 1735715499695);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('1240d28526f90f8583de025e9220be915f4db058223a767be286bf362c4bb827', 'limitée', 'en pause ⏸', 1, NULL);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 'limitée', 'locataire:é', 0, '{"concurrency":2,"rate_max":50,"rate_duration_seconds":3600}');

INSERT INTO pq_process (token, instance_name, host, pid, last_seen_at, alive_until, queues)
VALUES ('e9270050997f45fd', 'ouvrière-1', 'vm', 2105, 1735711900840, 1735711902840, '["envíos 📦","limitée","ordonnée","tâches","étapes"]');

INSERT INTO pq_stopping (job_id, token, kept_until)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb0', '9c71709df1367bac', 1735711930472);

INSERT INTO pq_debounce (digest, job_id)
VALUES ('25f79849d21021d78435c6afc11ab344cdf6ce4328bc9f64a175d9854d6fbf16', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eae');

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', '01a2cfe0-16db-7dc9-ab35-1ad2fed50ea9', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eab', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eaa', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea8', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eab', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-19ba-75d1-9714-4d32f12329ca', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 602061508, 2);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-19ba-75d1-9714-4d32f12329cb', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 602061508, 2);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', '01a2cfe0-16db-7dc9-ab35-1ad2fed50ea9', 0, 0);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50ea7', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eab', 0, 1);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-19ba-75d1-9714-4d32f12329cb', '01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 602061508, 2);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb2', 'curseur', 'save', '3fa776222dcd130e', 0, 2, NULL, 1735711899566, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb2', 'emballer', 'step', '3fa776222dcd130e', 0, 1, NULL, 1735711899465, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb2', 'sieste', 'sleep', '4f35f314044ac041', 1, 2, 1735715500006, 1735711900006, '"2027-01-01T07:11:40.006000Z"');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb2', 'trop tard', 'receive', '4f35f314044ac041', 2, 1, 1735711899670, 1735711899987, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb3', 'accord', 'receive', '1ee754cc2ba4e1a6', 1, 2, NULL, 1735711900051, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb3', 'curseur', 'save', '757a04f9fc5f700e', 0, 2, NULL, 1735711899847, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb3', 'emballer', 'step', '757a04f9fc5f700e', 0, 1, NULL, 1735711899823, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb3', 'trop tard', 'receive', '1ee754cc2ba4e1a6', 2, 1, 1735711899863, 1735711900044, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 'curseur', 'save', '2a03f3a14b494fa8', 0, 2, NULL, 1735711899906, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 'emballer', 'step', '2a03f3a14b494fa8', 0, 1, NULL, 1735711899900, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 'enfants', 'run_jobs', 'd85dee3dee7982fc', 1, 2, NULL, 1735711900094, '["01a2cfe0-19ba-75d1-9714-4d32f12329ca","01a2cfe0-19ba-75d1-9714-4d32f12329cb"]');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb4', 'trop tard', 'receive', 'd85dee3dee7982fc', 2, 1, 1735711899917, 1735711900088, NULL);

INSERT INTO pq_message (job_id, name, token, data)
VALUES ('01a2cfe0-16db-7dc9-ab35-1ad2fed50eb3', 'en avance', '3b83a8081726bbb1', '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');
