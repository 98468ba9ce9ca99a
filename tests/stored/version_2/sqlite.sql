BEGIN IMMEDIATE;

CREATE TABLE IF NOT EXISTS pq_migration (
	version BIGINT NOT NULL,
	oldest_code_version BIGINT NOT NULL,
	applied_at BIGINT NOT NULL,
	PRIMARY KEY (version)
);

CREATE TABLE IF NOT EXISTS pq_job (
	id VARCHAR(36) NOT NULL,
	status VARCHAR(9) NOT NULL,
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
	token VARCHAR(16),
	instance_name VARCHAR(255),
	idempotency_key VARCHAR(255),
	schedule_name VARCHAR(255),
	queue VARCHAR(255) NOT NULL,
	priority BIGINT NOT NULL,
	timeout_ms BIGINT,
	expire_in_ms BIGINT,
	singleton_key VARCHAR(255),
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
	digest VARCHAR(64) NOT NULL,
	job_id VARCHAR(36) NOT NULL,
	PRIMARY KEY (digest)
);

CREATE TABLE IF NOT EXISTS pq_lease (
	job_id VARCHAR(36) NOT NULL,
	token VARCHAR(16) NOT NULL,
	locked_until BIGINT NOT NULL,
	PRIMARY KEY (job_id, token)
);

CREATE TABLE IF NOT EXISTS pq_queue (
	name VARCHAR(255) NOT NULL,
	paused BIGINT NOT NULL,
	PRIMARY KEY (name)
);

CREATE TABLE IF NOT EXISTS pq_instance (
	name VARCHAR(255) NOT NULL,
	paused BIGINT NOT NULL,
	alive_until BIGINT NOT NULL,
	last_seen_at BIGINT,
	queues TEXT NOT NULL,
	PRIMARY KEY (name)
);

CREATE TABLE IF NOT EXISTS pq_schedule (
	name VARCHAR(255) NOT NULL,
	cron VARCHAR(255),
	timezone VARCHAR(255) NOT NULL,
	every_ms BIGINT,
	next_run_at BIGINT NOT NULL,
	last_run_at BIGINT,
	queue VARCHAR(255) NOT NULL,
	priority BIGINT NOT NULL,
	timeout_ms BIGINT,
	expire_in_ms BIGINT,
	singleton_key VARCHAR(255),
	retry TEXT,
	metadata TEXT,
	data TEXT NOT NULL,
	PRIMARY KEY (name)
);

CREATE INDEX IF NOT EXISTS pq_schedule_by_next_run ON pq_schedule (next_run_at);

ALTER TABLE pq_job ADD task VARCHAR(255);

ALTER TABLE pq_job ADD "group" VARCHAR(255);

ALTER TABLE pq_job ADD tags TEXT;

ALTER TABLE pq_schedule ADD task VARCHAR(255);

ALTER TABLE pq_schedule ADD "group" VARCHAR(255);

ALTER TABLE pq_schedule ADD tags TEXT;

ALTER TABLE pq_schedule ADD declared_until BIGINT;

ALTER TABLE pq_schedule ADD replaced VARCHAR(64);

ALTER TABLE pq_job ADD debounce TEXT;

ALTER TABLE pq_job ADD parent_ids TEXT;

ALTER TABLE pq_job ADD even_if_failed BIGINT;

ALTER TABLE pq_instance ADD problem VARCHAR(255);

ALTER TABLE pq_instance ADD limits TEXT;

ALTER TABLE pq_instance ADD limits_at BIGINT;

CREATE INDEX IF NOT EXISTS pq_job_by_task ON pq_job (task, id) WHERE task IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_group ON pq_job ("group", id) WHERE "group" IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_turn ON pq_job (queue, "group", claim_rank, run_at, id) WHERE claim_rank IS NOT NULL;

CREATE INDEX IF NOT EXISTS pq_job_by_line ON pq_job (queue, "group", created_at, id) WHERE "group" IS NOT NULL AND finished_at IS NULL;

CREATE TABLE IF NOT EXISTS pq_tag (
	job_id VARCHAR(36) NOT NULL,
	name VARCHAR(255) NOT NULL,
	PRIMARY KEY (job_id, name)
);

CREATE INDEX IF NOT EXISTS pq_tag_by_name ON pq_tag (name, job_id);

CREATE TABLE IF NOT EXISTS pq_attempt (
	job_id VARCHAR(36) NOT NULL,
	ordinal BIGINT NOT NULL,
	started_at BIGINT NOT NULL,
	finished_at BIGINT NOT NULL,
	instance_name VARCHAR(255),
	error TEXT,
	PRIMARY KEY (job_id, ordinal)
);

CREATE TABLE IF NOT EXISTS pq_progress (
	job_id VARCHAR(36) NOT NULL,
	token VARCHAR(16) NOT NULL,
	report TEXT NOT NULL,
	PRIMARY KEY (job_id)
);

CREATE TABLE IF NOT EXISTS pq_gate (
	queue VARCHAR(255) NOT NULL,
	turn VARCHAR(255),
	is_awaited BIGINT NOT NULL,
	PRIMARY KEY (queue)
);

CREATE TABLE IF NOT EXISTS pq_place (
	job_id VARCHAR(36) NOT NULL,
	token VARCHAR(16) NOT NULL,
	kept_until BIGINT NOT NULL,
	queue VARCHAR(255) NOT NULL,
	"group" VARCHAR(255),
	PRIMARY KEY (job_id, token, kept_until)
);

CREATE INDEX IF NOT EXISTS pq_place_by_queue ON pq_place (queue);

CREATE TABLE IF NOT EXISTS pq_start_log (
	lane VARCHAR(64) NOT NULL,
	started_at BIGINT NOT NULL,
	token VARCHAR(16) NOT NULL,
	jobs BIGINT NOT NULL,
	kept_until BIGINT NOT NULL,
	PRIMARY KEY (lane, started_at, token)
);

CREATE INDEX IF NOT EXISTS pq_start_log_by_age ON pq_start_log (kept_until);

CREATE TABLE IF NOT EXISTS pq_group_rule (
	lane VARCHAR(64) NOT NULL,
	queue VARCHAR(255) NOT NULL,
	name VARCHAR(255) NOT NULL,
	paused BIGINT NOT NULL,
	fleet_limit VARCHAR(255),
	PRIMARY KEY (lane)
);

CREATE INDEX IF NOT EXISTS pq_group_rule_by_queue ON pq_group_rule (queue);

CREATE TABLE IF NOT EXISTS pq_process (
	token VARCHAR(16) NOT NULL,
	instance_name VARCHAR(255) NOT NULL,
	host VARCHAR(255) NOT NULL,
	pid BIGINT NOT NULL,
	last_seen_at BIGINT NOT NULL,
	alive_until BIGINT NOT NULL,
	queues TEXT NOT NULL,
	PRIMARY KEY (token)
);

CREATE TABLE IF NOT EXISTS pq_stopping (
	job_id VARCHAR(36) NOT NULL,
	token VARCHAR(16) NOT NULL,
	kept_until BIGINT NOT NULL,
	PRIMARY KEY (job_id, token)
);

CREATE TABLE IF NOT EXISTS pq_debounce (
	digest VARCHAR(64) NOT NULL,
	job_id VARCHAR(36) NOT NULL,
	PRIMARY KEY (digest)
);

CREATE INDEX IF NOT EXISTS pq_debounce_by_job ON pq_debounce (job_id);

CREATE TABLE IF NOT EXISTS pq_edge (
	parent_id VARCHAR(36) NOT NULL,
	job_id VARCHAR(36) NOT NULL,
	wave BIGINT NOT NULL,
	kind BIGINT NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
);

CREATE INDEX IF NOT EXISTS pq_edge_by_job ON pq_edge (job_id, wave, parent_id);

CREATE TABLE IF NOT EXISTS pq_blocker (
	parent_id VARCHAR(36) NOT NULL,
	job_id VARCHAR(36) NOT NULL,
	wave BIGINT NOT NULL,
	kind BIGINT NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
);

CREATE INDEX IF NOT EXISTS pq_blocker_by_job ON pq_blocker (job_id, wave, parent_id);

CREATE TABLE IF NOT EXISTS pq_step (
	job_id VARCHAR(36) NOT NULL,
	name VARCHAR(255) NOT NULL,
	kind VARCHAR(16) NOT NULL,
	token VARCHAR(16) NOT NULL,
	state BIGINT NOT NULL,
	ordinal BIGINT NOT NULL,
	due_at BIGINT,
	saved_at BIGINT NOT NULL,
	data TEXT,
	PRIMARY KEY (job_id, name)
);

CREATE TABLE IF NOT EXISTS pq_message (
	job_id VARCHAR(36) NOT NULL,
	name VARCHAR(255) NOT NULL,
	token VARCHAR(16) NOT NULL,
	data TEXT NOT NULL,
	PRIMARY KEY (job_id, name)
);

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (1, 1, (CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)));

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (2, 1, (CAST(round((julianday('now') - 2440587.5) * 86400000) AS INTEGER)));

COMMIT;

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fd2e-72e3-8e29-2a7573aa2f29', 'COMPLETED', 1735711892795, 1735711892795, 0, 0, NULL, NULL, NULL, 1735711892812, 1735711892855, NULL, 'b8039186a7d1db71', 'ouvrière-1', 'completed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'completed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"completed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fd88-727b-8c65-0cf6b4536b32', 'FAILED', 1735711892878, 1735711892878, 0, 0, NULL, NULL, NULL, 1735711892884, 1735711892900, NULL, '101620541d59a5bc', 'ouvrière-1', 'failed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'failed único', '{"max_attempts":1,"delay_seconds":0,"backoff":null}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"failed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fda9-7ded-b8bb-07739ffef5bd', 'RETRY', 1735715492913, 1735711892907, 1, 0, NULL, 1735715492913, NULL, 1735711892909, NULL, NULL, 'a6aa25ac14ca3371', 'ouvrière-1', 'retrying clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'retrying único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"retrying","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fdb4-7e78-98c0-716c16b391c2', 'ACTIVE', 1735711892919, 1735711892919, 0, 0, NULL, NULL, NULL, 1735711892922, NULL, 1735711922922, 'b99dc10139fe2aab', 'ouvrière-1', 'running clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'running único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"running","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fdc4-78a1-8b48-6e54f327a920', 'CANCELLED', 1735711892933, 1735711892933, 0, 0, NULL, NULL, NULL, NULL, 1735711892940, NULL, NULL, NULL, 'cancelled clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'cancelled único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"cancelled","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fddc-7cf8-a472-2da91b920acc', 'EXPIRED', 1735711892958, 1735711892958, 0, 0, NULL, NULL, NULL, NULL, 1735711893123, NULL, NULL, NULL, 'expired clé 🔑', NULL, 'envíos 📦', -7, 600500, 1, 'expired único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"expired","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fe93-7ebc-9388-17e5fb10ded3', 'PENDING', 1735711893144, 1735711893144, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'due único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"due","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fea4-71c1-8e61-4e32878b5166', 'PENDING', 1735715493156, 1735711893156, 0, 0, NULL, 1735715493156, NULL, NULL, NULL, NULL, NULL, NULL, 'delayed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'delayed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"delayed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-fea9-7f86-a4eb-56db858ece70', 'PENDING', 1735711893162, 1735711893162, 0, 0, 7, NULL, 1735715493162, NULL, NULL, NULL, NULL, NULL, 'expiring clé 🔑', NULL, 'envíos 📦', -7, 600500, 3600000, 'expiring único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"expiring","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-feb1-79ee-914b-75ecc615abea', 'PENDING', 221750784000000, 1735711893170, 0, 0, NULL, 221750784000000, NULL, NULL, NULL, NULL, NULL, NULL, 'distant clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'distant único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"distant","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-feb9-7359-931a-101183a045a3', 'PENDING', 1735711893179, 1735711893179, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paused clé 🔑', NULL, 'zurückgestellt', -7, 600500, NULL, 'paused único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"paused","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', 'PENDING', 1735715493296, 1735711893296, 0, 0, NULL, 1735715493296, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"parent","parcel":{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}}', NULL, NULL, 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef6', 'FAILED', 1735711893296, 1735711893296, 0, 0, NULL, NULL, NULL, 1735711893312, 1735711893415, NULL, 'd435b8c00d1c947b', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cause"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/features.py\", line 62, in _weigh\n    raise ValueError(TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef7', 'PENDING', 1735711893296, 1735711893296, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"blocked","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfdf-ff25-7131-9651-3690a7722ef5"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef8', 'CANCELLED', 1735711893296, 1735711893296, 0, 0, NULL, NULL, NULL, NULL, 1735711893468, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cancelled for cause","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"DependencyError","message":"Job 01a2cfdf-ff25-7131-9651-3690a7722ef6, which it comes after, is FAILED. The cause is job 01a2cfdf-ff25-7131-9651-3690a7722ef6.","traceback":""}', NULL, NULL, NULL, NULL, '["01a2cfdf-ff25-7131-9651-3690a7722ef6"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef9', 'PENDING', 1735711893296, 1735711893296, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"undeterred","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfdf-ff25-7131-9651-3690a7722ef6","01a2cfdf-ff25-7131-9651-3690a7722ef5"]', 1);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efa', 'PENDING', 1735715493296, 1735711893296, 0, 0, NULL, 1735715493296, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"first in line","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efb', 'PENDING', 1735711893296, 1735711893296, 0, 0, -9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 9, NULL, NULL, NULL, NULL, NULL, '{"case":"second in line","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efc', 'PENDING', 1735715493296, 1735711893296, 0, 0, NULL, 1735715493296, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"debounced","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, '{"key":"rebond 🏀","wait_seconds":3600,"max_wait_seconds":7200}', NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efd', 'ACTIVE', 1735711893296, 1735711893296, 0, 0, NULL, NULL, NULL, 1735711893380, NULL, 1735711923380, '251d9a2c5dc35d05', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"progressing","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efe', 'CANCELLED', 1735711893296, 1735711893296, 0, 0, NULL, NULL, NULL, 1735711893380, 1735711893802, NULL, '251d9a2c5dc35d05', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"stopping","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722eff', 'PENDING', 1735711893296, 1735711893296, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"in a paused group","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'en pause ⏸', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f00', 'PENDING', 1735715493654, 1735711893296, 0, 0, NULL, 1735715493654, NULL, 1735711893638, NULL, NULL, '8dbd08d73dd26c14', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"sleeping","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f01', 'PENDING', 1735711893598, 1735711893296, 0, 0, NULL, NULL, NULL, 1735711893659, NULL, NULL, '3002ad113e4d91ec', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"receiving","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f02', 'PENDING', 1735711893635, 1735711893296, 0, 0, NULL, NULL, NULL, 1735711893681, NULL, NULL, '301bbc4e7fac9c9a', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"supervising","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-00bd-7521-a5a7-4d221c148e85', 'COMPLETED', 1735711893693, 1735711893693, 0, 0, NULL, NULL, NULL, 1735711893707, 1735711893730, NULL, '4b2c901139468d2f', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"quick child"}', '250', NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-00bd-7521-a5a7-4d221c148e86', 'PENDING', 1735715493693, 1735711893693, 0, 0, NULL, 1735715493693, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"late child"}', NULL, NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_key (digest, job_id)
VALUES ('1a274f9cb8e7cb8176e5110c129db332a868430a6860eb54a7da4380d1dc75ee', '01a2cfdf-fda9-7ded-b8bb-07739ffef5bd');

INSERT INTO pq_key (digest, job_id)
VALUES ('2024592a47c5f513763126ff6c5962f661afc419b4b72b1b7d2af4e67ef669a5', '01a2cfdf-fddc-7cf8-a472-2da91b920acc');

INSERT INTO pq_key (digest, job_id)
VALUES ('259f93b879b165af9d68f98fd8ad4fc13d0b205887141e0fb08b1ad13a1d3ddd', '01a2cfdf-fdb4-7e78-98c0-716c16b391c2');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e566f401714d2c1d34a62ff4818c3fb4635da4f306d8809c8e8b292b14e21a2', '01a2cfdf-feb1-79ee-914b-75ecc615abea');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e658477b693f69748651804fb28268e49689b3a50459082ddfac83315f87aa4', '01a2cfdf-fda9-7ded-b8bb-07739ffef5bd');

INSERT INTO pq_key (digest, job_id)
VALUES ('358d81512a3b04ccc35e79cc7d5a34c7d9b668c1b7b20576e8c5b4be397515ab', '01a2cfdf-fd88-727b-8c65-0cf6b4536b32');

INSERT INTO pq_key (digest, job_id)
VALUES ('48faed19df94994ae7136585de918f7fdb504254e5d0a4fcb5f12378c8435474', '01a2cfdf-fea9-7f86-a4eb-56db858ece70');

INSERT INTO pq_key (digest, job_id)
VALUES ('56b76d2a48ad56fefaac3f524a40c2e985b5dc55e1d3c296f05c06e6bce86fca', '01a2cfdf-fea4-71c1-8e61-4e32878b5166');

INSERT INTO pq_key (digest, job_id)
VALUES ('6026dab7153dd04cb6838dba861762031c5180cd0dcadb59e9e6d3a771a8ddad', '01a2cfdf-feb9-7359-931a-101183a045a3');

INSERT INTO pq_key (digest, job_id)
VALUES ('8b49b2f5bdaa2084350cc6a7991e13f998fd341ed5e1e6165d02de8d6145b73c', '01a2cfdf-feb9-7359-931a-101183a045a3');

INSERT INTO pq_key (digest, job_id)
VALUES ('a4c8dd6aaef0a77d4ca9d249088c407743a73c166ea9d07dea1baff4fce68c5b', '01a2cfdf-fd2e-72e3-8e29-2a7573aa2f29');

INSERT INTO pq_key (digest, job_id)
VALUES ('a8e623ab2df9a7fce16765075f8eb2f26e63f9a4359776316de866426d98ce09', '01a2cfdf-fdc4-78a1-8b48-6e54f327a920');

INSERT INTO pq_key (digest, job_id)
VALUES ('aa1ca2f9c507d506d87b2fb65c1d0c916907136eb8bf6ab1910d02c22397afc6', '01a2cfdf-fe93-7ebc-9388-17e5fb10ded3');

INSERT INTO pq_key (digest, job_id)
VALUES ('af05fd44885a9f1378f9ca7ff14bfe7a6418fa136a1a0a5ae8703475807b870c', '01a2cfdf-fdb4-7e78-98c0-716c16b391c2');

INSERT INTO pq_key (digest, job_id)
VALUES ('b5a1d19f697067f9415950d9aecafe972572e15fd5fee2ab755a7c42f85f715c', '01a2cfdf-fea9-7f86-a4eb-56db858ece70');

INSERT INTO pq_key (digest, job_id)
VALUES ('b6fbe8b73f495876a86e638a84b9dcb88ae2f28c7d3695e4b4eca2682a519e26', '01a2cfdf-fea4-71c1-8e61-4e32878b5166');

INSERT INTO pq_key (digest, job_id)
VALUES ('ba20f961904ed7209ea4e344ece84491c81a362ec985012ee5eba521702a22fe', '01a2cfdf-fe93-7ebc-9388-17e5fb10ded3');

INSERT INTO pq_key (digest, job_id)
VALUES ('bb9331978858dde255b131b294e91dea02a5db83b33f218e3e6441450178757f', '01a2cfdf-feb1-79ee-914b-75ecc615abea');

INSERT INTO pq_lease (job_id, token, locked_until)
VALUES ('01a2cfdf-fdb4-7e78-98c0-716c16b391c2', 'b99dc10139fe2aab', 1735715492924);

INSERT INTO pq_queue (name, paused)
VALUES ('zurückgestellt', 1);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-1', 0, 1735711895758, 1735711893758, '["envíos 📦","limitée","ordonnée","tâches","étapes"]', NULL, '{"limitée":{"fleet_limit":{"concurrency":5,"rate_max":100,"rate_duration_seconds":3600},"groups":{"concurrency":1,"rate_max":null,"rate_duration_seconds":null,"ordered":false},"batching":null},"ordonnée":{"fleet_limit":null,"groups":{"concurrency":null,"rate_max":null,"rate_duration_seconds":null,"ordered":true},"batching":null}}', 1735711893758);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-2', 1, 0, NULL, '[]', NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('boutique.ranger', NULL, 'UTC', 3600000, 201735715493263, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{}', 'boutique.ranger', NULL, NULL, 1735711895747, 'c14a9dc81a4c1f7429da453a7b403e241257333a0976419364c4ffbaa9108fa3');

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('résumé ⏰', '30 3 * * *', 'Europe/Paris', NULL, 1735785000000, NULL, 'envíos 📦', -7, 600500, NULL, NULL, '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"scheduled","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('étiqueté', NULL, 'UTC', 3600000, 201735715493280, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"labelled tick"}', 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL);

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', 'commande:7');

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', 'été ☀');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfdf-fd88-727b-8c65-0cf6b4536b32', 1, 1735711892884, 1735711892895, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfdf-fda9-7ded-b8bb-07739ffef5bd', 1, 1735711892909, 1735711892911, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef6', 1, 1735711893312, 1735711893414, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/features.py\", line 62, in _weigh\n    raise ValueError(TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efd', '251d9a2c5dc35d05', '{"done": 3, "total": 7.5, "message": "Zo\u00eb''s \u00abcaf\u00e9\u00bb \u4e2d\u6587 \ud83e\udd86 \\ 100%"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efe', '251d9a2c5dc35d05', '{"done": 3, "total": 7.5, "message": "Zo\u00eb''s \u00abcaf\u00e9\u00bb \u4e2d\u6587 \ud83e\udd86 \\ 100%"}');

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('bc54ab6a10d1d5433f60424a249c556398abd204ed5931de08c3aff738036972', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('limitée', 'locataire:é', 1);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('ordonnée', NULL, 1);

INSERT INTO pq_place (job_id, token, kept_until, queue, "group")
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efe', '251d9a2c5dc35d05', 1735711923380, 'limitée', 'locataire:é');

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 1735711893452, '251d9a2c5dc35d05', 2, 1735715493503);

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', 1735711893452, '251d9a2c5dc35d05', 2, 1735715493503);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('1240d28526f90f8583de025e9220be915f4db058223a767be286bf362c4bb827', 'limitée', 'en pause ⏸', 1, NULL);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 'limitée', 'locataire:é', 0, '{"concurrency":2,"rate_max":50,"rate_duration_seconds":3600}');

INSERT INTO pq_process (token, instance_name, host, pid, last_seen_at, alive_until, queues)
VALUES ('6ab99334de2a6a80', 'ouvrière-1', 'vm', 2105, 1735711893783, 1735711895783, '["envíos 📦","limitée","ordonnée","tâches","étapes"]');

INSERT INTO pq_stopping (job_id, token, kept_until)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722efe', '251d9a2c5dc35d05', 1735711923380);

INSERT INTO pq_debounce (digest, job_id)
VALUES ('25f79849d21021d78435c6afc11ab344cdf6ce4328bc9f64a175d9854d6fbf16', '01a2cfdf-ff25-7131-9651-3690a7722efc');

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', '01a2cfdf-ff25-7131-9651-3690a7722ef7', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', '01a2cfdf-ff25-7131-9651-3690a7722ef9', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef6', '01a2cfdf-ff25-7131-9651-3690a7722ef8', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef6', '01a2cfdf-ff25-7131-9651-3690a7722ef9', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-00bd-7521-a5a7-4d221c148e85', '01a2cfdf-ff25-7131-9651-3690a7722f02', 602061508, 2);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-00bd-7521-a5a7-4d221c148e86', '01a2cfdf-ff25-7131-9651-3690a7722f02', 602061508, 2);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', '01a2cfdf-ff25-7131-9651-3690a7722ef7', 0, 0);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722ef5', '01a2cfdf-ff25-7131-9651-3690a7722ef9', 0, 1);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-00bd-7521-a5a7-4d221c148e86', '01a2cfdf-ff25-7131-9651-3690a7722f02', 602061508, 2);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f00', 'curseur', 'save', '452656894e5bfab5', 0, 2, NULL, 1735711893523, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f00', 'emballer', 'step', '452656894e5bfab5', 0, 1, NULL, 1735711893488, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f00', 'sieste', 'sleep', '8dbd08d73dd26c14', 1, 2, 1735715493654, 1735711893654, '"2027-01-01T07:11:33.654000Z"');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f00', 'trop tard', 'receive', '8dbd08d73dd26c14', 2, 1, 1735711893538, 1735711893648, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f01', 'accord', 'receive', '3002ad113e4d91ec', 1, 2, NULL, 1735711893677, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f01', 'curseur', 'save', 'cff8b27dbdb97e84', 0, 2, NULL, 1735711893589, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f01', 'emballer', 'step', 'cff8b27dbdb97e84', 0, 1, NULL, 1735711893584, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f01', 'trop tard', 'receive', '3002ad113e4d91ec', 2, 1, 1735711893598, 1735711893670, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f02', 'curseur', 'save', '68969109b0147160', 0, 2, NULL, 1735711893626, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f02', 'emballer', 'step', '68969109b0147160', 0, 1, NULL, 1735711893617, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f02', 'enfants', 'run_jobs', '301bbc4e7fac9c9a', 1, 2, NULL, 1735711893693, '["01a2cfe0-00bd-7521-a5a7-4d221c148e85","01a2cfe0-00bd-7521-a5a7-4d221c148e86"]');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f02', 'trop tard', 'receive', '301bbc4e7fac9c9a', 2, 1, 1735711893635, 1735711893688, NULL);

INSERT INTO pq_message (job_id, name, token, data)
VALUES ('01a2cfdf-ff25-7131-9651-3690a7722f01', 'en avance', '193e2b98274b25f4', '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');
