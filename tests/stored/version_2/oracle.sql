SET TRANSACTION ISOLATION LEVEL READ COMMITTED;

CREATE TABLE pq_migration (
	version NUMBER(19) NOT NULL,
	oldest_code_version NUMBER(19) NOT NULL,
	applied_at NUMBER(19) NOT NULL,
	PRIMARY KEY (version)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_job (
	id VARCHAR2(36 CHAR) NOT NULL,
	status VARCHAR2(9 CHAR) NOT NULL,
	run_at NUMBER(19) NOT NULL,
	created_at NUMBER(19) NOT NULL,
	retry_attempt NUMBER(19) NOT NULL,
	stall_count NUMBER(19) NOT NULL,
	claim_rank NUMBER(19),
	wake_at NUMBER(19),
	expires_at NUMBER(19),
	started_at NUMBER(19),
	finished_at NUMBER(19),
	locked_until NUMBER(19),
	token VARCHAR2(16 CHAR),
	instance_name VARCHAR2(255 CHAR),
	idempotency_key VARCHAR2(255 CHAR),
	schedule_name VARCHAR2(255 CHAR),
	queue VARCHAR2(255 CHAR) NOT NULL,
	priority NUMBER(19) NOT NULL,
	timeout_ms NUMBER(19),
	expire_in_ms NUMBER(19),
	singleton_key VARCHAR2(255 CHAR),
	retry CLOB,
	metadata CLOB,
	data CLOB NOT NULL,
	return_value CLOB,
	error CLOB,
	PRIMARY KEY (id)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_job_by_claim ON pq_job (queue, claim_rank, run_at, id);

CREATE INDEX pq_job_by_expiry ON pq_job (expires_at);

CREATE INDEX pq_job_by_finish ON pq_job (queue, status, finished_at);

CREATE INDEX pq_job_by_status ON pq_job (status, queue, id);

CREATE INDEX pq_job_by_wake ON pq_job (queue, wake_at);

CREATE TABLE pq_key (
	digest VARCHAR2(64 CHAR) NOT NULL,
	job_id VARCHAR2(36 CHAR) NOT NULL,
	PRIMARY KEY (digest)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_lease (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	locked_until NUMBER(19) NOT NULL,
	PRIMARY KEY (job_id, token)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_queue (
	name VARCHAR2(255 CHAR) NOT NULL,
	paused NUMBER(19) NOT NULL,
	PRIMARY KEY (name)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_instance (
	name VARCHAR2(255 CHAR) NOT NULL,
	paused NUMBER(19) NOT NULL,
	alive_until NUMBER(19) NOT NULL,
	last_seen_at NUMBER(19),
	queues CLOB NOT NULL,
	PRIMARY KEY (name)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_schedule (
	name VARCHAR2(255 CHAR) NOT NULL,
	cron VARCHAR2(255 CHAR),
	timezone VARCHAR2(255 CHAR) NOT NULL,
	every_ms NUMBER(19),
	next_run_at NUMBER(19) NOT NULL,
	last_run_at NUMBER(19),
	queue VARCHAR2(255 CHAR) NOT NULL,
	priority NUMBER(19) NOT NULL,
	timeout_ms NUMBER(19),
	expire_in_ms NUMBER(19),
	singleton_key VARCHAR2(255 CHAR),
	retry CLOB,
	metadata CLOB,
	data CLOB NOT NULL,
	PRIMARY KEY (name)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_schedule_by_next_run ON pq_schedule (next_run_at);

ALTER TABLE pq_job ADD task VARCHAR2(255 CHAR);

ALTER TABLE pq_job ADD "group" VARCHAR2(255 CHAR);

ALTER TABLE pq_job ADD tags CLOB;

ALTER TABLE pq_schedule ADD task VARCHAR2(255 CHAR);

ALTER TABLE pq_schedule ADD "group" VARCHAR2(255 CHAR);

ALTER TABLE pq_schedule ADD tags CLOB;

ALTER TABLE pq_schedule ADD declared_until NUMBER(19);

ALTER TABLE pq_schedule ADD replaced VARCHAR2(64 CHAR);

ALTER TABLE pq_job ADD debounce CLOB;

ALTER TABLE pq_job ADD parent_ids CLOB;

ALTER TABLE pq_job ADD even_if_failed NUMBER(19);

ALTER TABLE pq_instance ADD problem VARCHAR2(255 CHAR);

ALTER TABLE pq_instance ADD limits CLOB;

ALTER TABLE pq_instance ADD limits_at NUMBER(19);

CREATE INDEX pq_job_by_task ON pq_job (task, id);

CREATE INDEX pq_job_by_group ON pq_job ("group", id);

CREATE INDEX pq_job_by_turn ON pq_job (queue, finished_at, wake_at, "group", claim_rank, run_at, id);

CREATE INDEX pq_job_by_line ON pq_job (queue, finished_at, "group", created_at, id);

CREATE TABLE pq_tag (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	name VARCHAR2(255 CHAR) NOT NULL,
	PRIMARY KEY (job_id, name)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_tag_by_name ON pq_tag (name, job_id);

CREATE TABLE pq_attempt (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	ordinal NUMBER(19) NOT NULL,
	started_at NUMBER(19) NOT NULL,
	finished_at NUMBER(19) NOT NULL,
	instance_name VARCHAR2(255 CHAR),
	error CLOB,
	PRIMARY KEY (job_id, ordinal)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_progress (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	report CLOB NOT NULL,
	PRIMARY KEY (job_id)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_gate (
	queue VARCHAR2(255 CHAR) NOT NULL,
	turn VARCHAR2(255 CHAR),
	is_awaited NUMBER(19) NOT NULL,
	PRIMARY KEY (queue)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_place (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	kept_until NUMBER(19) NOT NULL,
	queue VARCHAR2(255 CHAR) NOT NULL,
	"group" VARCHAR2(255 CHAR),
	PRIMARY KEY (job_id, token, kept_until)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_place_by_queue ON pq_place (queue);

CREATE TABLE pq_start_log (
	lane VARCHAR2(64 CHAR) NOT NULL,
	started_at NUMBER(19) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	jobs NUMBER(19) NOT NULL,
	kept_until NUMBER(19) NOT NULL,
	PRIMARY KEY (lane, started_at, token)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_start_log_by_age ON pq_start_log (kept_until);

CREATE TABLE pq_group_rule (
	lane VARCHAR2(64 CHAR) NOT NULL,
	queue VARCHAR2(255 CHAR) NOT NULL,
	name VARCHAR2(255 CHAR) NOT NULL,
	paused NUMBER(19) NOT NULL,
	fleet_limit VARCHAR2(255 CHAR),
	PRIMARY KEY (lane)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_group_rule_by_queue ON pq_group_rule (queue);

CREATE TABLE pq_process (
	token VARCHAR2(16 CHAR) NOT NULL,
	instance_name VARCHAR2(255 CHAR) NOT NULL,
	host VARCHAR2(255 CHAR) NOT NULL,
	pid NUMBER(19) NOT NULL,
	last_seen_at NUMBER(19) NOT NULL,
	alive_until NUMBER(19) NOT NULL,
	queues CLOB NOT NULL,
	PRIMARY KEY (token)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_stopping (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	kept_until NUMBER(19) NOT NULL,
	PRIMARY KEY (job_id, token)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_debounce (
	digest VARCHAR2(64 CHAR) NOT NULL,
	job_id VARCHAR2(36 CHAR) NOT NULL,
	PRIMARY KEY (digest)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_debounce_by_job ON pq_debounce (job_id);

CREATE TABLE pq_edge (
	parent_id VARCHAR2(36 CHAR) NOT NULL,
	job_id VARCHAR2(36 CHAR) NOT NULL,
	wave NUMBER(19) NOT NULL,
	kind NUMBER(19) NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_edge_by_job ON pq_edge (job_id, wave, parent_id);

CREATE TABLE pq_blocker (
	parent_id VARCHAR2(36 CHAR) NOT NULL,
	job_id VARCHAR2(36 CHAR) NOT NULL,
	wave NUMBER(19) NOT NULL,
	kind NUMBER(19) NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
) SEGMENT CREATION IMMEDIATE;

CREATE INDEX pq_blocker_by_job ON pq_blocker (job_id, wave, parent_id);

CREATE TABLE pq_step (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	name VARCHAR2(255 CHAR) NOT NULL,
	kind VARCHAR2(16 CHAR) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	state NUMBER(19) NOT NULL,
	ordinal NUMBER(19) NOT NULL,
	due_at NUMBER(19),
	saved_at NUMBER(19) NOT NULL,
	data CLOB,
	PRIMARY KEY (job_id, name)
) SEGMENT CREATION IMMEDIATE;

CREATE TABLE pq_message (
	job_id VARCHAR2(36 CHAR) NOT NULL,
	name VARCHAR2(255 CHAR) NOT NULL,
	token VARCHAR2(16 CHAR) NOT NULL,
	data CLOB NOT NULL,
	PRIMARY KEY (job_id, name)
) SEGMENT CREATION IMMEDIATE;

ALTER TABLE pq_job INITRANS 16;

ALTER INDEX pq_job_by_claim INITRANS 16;

ALTER INDEX pq_job_by_expiry INITRANS 16;

ALTER INDEX pq_job_by_finish INITRANS 16;

ALTER INDEX pq_job_by_status INITRANS 16;

ALTER INDEX pq_job_by_wake INITRANS 16;

ALTER INDEX pq_job_by_task INITRANS 16;

ALTER INDEX pq_job_by_group INITRANS 16;

ALTER INDEX pq_job_by_turn INITRANS 16;

ALTER INDEX pq_job_by_line INITRANS 16;

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (1, 1, (FLOOR(EXTRACT(DAY FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 86400000 + EXTRACT(HOUR FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 3600000 + EXTRACT(MINUTE FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 60000 + EXTRACT(SECOND FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 1000)));

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (2, 1, (FLOOR(EXTRACT(DAY FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 86400000 + EXTRACT(HOUR FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 3600000 + EXTRACT(MINUTE FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 60000 + EXTRACT(SECOND FROM (SYSTIMESTAMP - TIMESTAMP '1970-01-01 00:00:00 +00:00')) * 1000)));

COMMIT;

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-6fbf-7a76-8c31-5c6bef8cdb25', 'COMPLETED', 1735711922186, 1735711922186, 0, 0, NULL, NULL, NULL, 1735711922309, 1735711922436, NULL, '3eeec53ec23ec718', 'ouvrière-1', 'completed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'completed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"completed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7145-7356-835e-6f2daa50fb41', 'FAILED', 1735711922523, 1735711922523, 0, 0, NULL, NULL, NULL, 1735711922586, 1735711922728, NULL, 'f608f76f75b95afc', 'ouvrière-1', 'failed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'failed único', '{"max_attempts":1,"delay_seconds":0,"backoff":null}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"failed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7272-7292-8f56-66310b3d1944', 'RETRY', 1735715522995, 1735711922822, 1, 0, NULL, 1735715522995, NULL, 1735711922879, NULL, NULL, '16b8eeea30307487', 'ouvrière-1', 'retrying clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'retrying único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"retrying","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7390-7d95-8c2f-6bcd6782fe40', 'ACTIVE', 1735711923100, 1735711923100, 0, 0, NULL, NULL, NULL, 1735711923145, NULL, 1735711953145, 'ed91efc9e14c42ff', 'ouvrière-1', 'running clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'running único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"running","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7401-77c6-abfe-5a679d340ec2', 'CANCELLED', 1735711923228, 1735711923228, 0, 0, NULL, NULL, NULL, NULL, 1735711923363, NULL, NULL, NULL, 'cancelled clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'cancelled único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"cancelled","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-74c7-71ed-92ea-4762ef6372dc', 'EXPIRED', 1735711923414, 1735711923414, 0, 0, NULL, NULL, NULL, NULL, 1735711923536, NULL, NULL, NULL, 'expired clé 🔑', NULL, 'envíos 📦', -7, 600500, 1, 'expired único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"expired","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7569-771d-a915-38e53c3e6c50', 'PENDING', 1735711923615, 1735711923615, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'due único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"due","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-75bb-7850-b74b-2241f78cffd3', 'PENDING', 1735715523658, 1735711923658, 0, 0, NULL, 1735715523658, NULL, NULL, NULL, NULL, NULL, NULL, 'delayed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'delayed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"delayed","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-75da-7ee3-b699-0bebc4a4fd90', 'PENDING', 1735711923689, 1735711923689, 0, 0, 7, NULL, 1735715523689, NULL, NULL, NULL, NULL, NULL, 'expiring clé 🔑', NULL, 'envíos 📦', -7, 600500, 3600000, 'expiring único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"expiring","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7609-7238-9532-104298042914', 'PENDING', 221750784000000, 1735711923738, 0, 0, NULL, 221750784000000, NULL, NULL, NULL, NULL, NULL, NULL, 'distant clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'distant único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"distant","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7636-7305-908c-6ce5f7d6ffff', 'PENDING', 1735711923776, 1735711923776, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paused clé 🔑', NULL, 'zurückgestellt', -7, 600500, NULL, 'paused único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"paused","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', 'PENDING', 1735715524626, 1735711924626, 0, 0, NULL, 1735715524626, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"parent","parcel":{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}}', NULL, NULL, 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411e', 'FAILED', 1735711924626, 1735711924626, 0, 0, NULL, NULL, NULL, 1735711924962, 1735711925453, NULL, '615decdb43b5a9da', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cause"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/features.py\", line 62, in _weigh\n    raise ValueError(TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}', 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411f', 'PENDING', 1735711924626, 1735711924626, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"blocked","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfe0-7924-7c26-ae36-4cc8b471411d"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714120', 'CANCELLED', 1735711924626, 1735711924626, 0, 0, NULL, NULL, NULL, NULL, 1735711925784, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cancelled for cause","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, '{"type":"DependencyError","message":"Job 01a2cfe0-7924-7c26-ae36-4cc8b471411e, which it comes after, is FAILED. The cause is job 01a2cfe0-7924-7c26-ae36-4cc8b471411e.","traceback":""}', NULL, NULL, NULL, NULL, '["01a2cfe0-7924-7c26-ae36-4cc8b471411e"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714121', 'PENDING', 1735711924626, 1735711924626, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"undeterred","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfe0-7924-7c26-ae36-4cc8b471411e","01a2cfe0-7924-7c26-ae36-4cc8b471411d"]', 1);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714122', 'PENDING', 1735715524626, 1735711924626, 0, 0, NULL, 1735715524626, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"first in line","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714123', 'PENDING', 1735711924626, 1735711924626, 0, 0, -9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 9, NULL, NULL, NULL, NULL, NULL, '{"case":"second in line","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714124', 'PENDING', 1735715524626, 1735711924626, 0, 0, NULL, 1735715524626, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"debounced","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, '{"key":"rebond 🏀","wait_seconds":3600,"max_wait_seconds":7200}', NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714125', 'ACTIVE', 1735711924626, 1735711924626, 0, 0, NULL, NULL, NULL, 1735711925645, NULL, 1735711955645, '51972cd151e25673', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"progressing","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714126', 'CANCELLED', 1735711924626, 1735711924626, 0, 0, NULL, NULL, NULL, 1735711925645, 1735711937192, NULL, '51972cd151e25673', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"stopping","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714127', 'PENDING', 1735711924626, 1735711924626, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"in a paused group","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, 'en pause ⏸', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714128', 'PENDING', 1735715530396, 1735711924626, 0, 0, NULL, 1735715530396, NULL, 1735711929963, NULL, NULL, '531f565bb09bc84d', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"sleeping","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714129', 'PENDING', 1735711928134, 1735711924626, 0, 0, NULL, NULL, NULL, 1735711930836, NULL, NULL, '2986d19f7ad0c38f', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"receiving","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471412a', 'PENDING', 1735711929380, 1735711924626, 0, 0, NULL, NULL, NULL, 1735711932536, NULL, NULL, 'd97f5701e05a1dc9', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"supervising","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-9b1e-7415-9a85-5ae8a22482d1', 'COMPLETED', 1735711933617, 1735711933617, 0, 0, NULL, NULL, NULL, 1735711934438, 1735711935009, NULL, '695610f63368dc0c', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"quick child"}', '250', NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, "group", tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-9b1e-7415-9a85-5ae8a22482d2', 'PENDING', 1735715533617, 1735711933617, 0, 0, NULL, 1735715533617, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"late child"}', NULL, NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_key (digest, job_id)
VALUES ('1a274f9cb8e7cb8176e5110c129db332a868430a6860eb54a7da4380d1dc75ee', '01a2cfe0-7272-7292-8f56-66310b3d1944');

INSERT INTO pq_key (digest, job_id)
VALUES ('2024592a47c5f513763126ff6c5962f661afc419b4b72b1b7d2af4e67ef669a5', '01a2cfe0-74c7-71ed-92ea-4762ef6372dc');

INSERT INTO pq_key (digest, job_id)
VALUES ('259f93b879b165af9d68f98fd8ad4fc13d0b205887141e0fb08b1ad13a1d3ddd', '01a2cfe0-7390-7d95-8c2f-6bcd6782fe40');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e566f401714d2c1d34a62ff4818c3fb4635da4f306d8809c8e8b292b14e21a2', '01a2cfe0-7609-7238-9532-104298042914');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e658477b693f69748651804fb28268e49689b3a50459082ddfac83315f87aa4', '01a2cfe0-7272-7292-8f56-66310b3d1944');

INSERT INTO pq_key (digest, job_id)
VALUES ('358d81512a3b04ccc35e79cc7d5a34c7d9b668c1b7b20576e8c5b4be397515ab', '01a2cfe0-7145-7356-835e-6f2daa50fb41');

INSERT INTO pq_key (digest, job_id)
VALUES ('48faed19df94994ae7136585de918f7fdb504254e5d0a4fcb5f12378c8435474', '01a2cfe0-75da-7ee3-b699-0bebc4a4fd90');

INSERT INTO pq_key (digest, job_id)
VALUES ('56b76d2a48ad56fefaac3f524a40c2e985b5dc55e1d3c296f05c06e6bce86fca', '01a2cfe0-75bb-7850-b74b-2241f78cffd3');

INSERT INTO pq_key (digest, job_id)
VALUES ('6026dab7153dd04cb6838dba861762031c5180cd0dcadb59e9e6d3a771a8ddad', '01a2cfe0-7636-7305-908c-6ce5f7d6ffff');

INSERT INTO pq_key (digest, job_id)
VALUES ('8b49b2f5bdaa2084350cc6a7991e13f998fd341ed5e1e6165d02de8d6145b73c', '01a2cfe0-7636-7305-908c-6ce5f7d6ffff');

INSERT INTO pq_key (digest, job_id)
VALUES ('a4c8dd6aaef0a77d4ca9d249088c407743a73c166ea9d07dea1baff4fce68c5b', '01a2cfe0-6fbf-7a76-8c31-5c6bef8cdb25');

INSERT INTO pq_key (digest, job_id)
VALUES ('a8e623ab2df9a7fce16765075f8eb2f26e63f9a4359776316de866426d98ce09', '01a2cfe0-7401-77c6-abfe-5a679d340ec2');

INSERT INTO pq_key (digest, job_id)
VALUES ('aa1ca2f9c507d506d87b2fb65c1d0c916907136eb8bf6ab1910d02c22397afc6', '01a2cfe0-7569-771d-a915-38e53c3e6c50');

INSERT INTO pq_key (digest, job_id)
VALUES ('af05fd44885a9f1378f9ca7ff14bfe7a6418fa136a1a0a5ae8703475807b870c', '01a2cfe0-7390-7d95-8c2f-6bcd6782fe40');

INSERT INTO pq_key (digest, job_id)
VALUES ('b5a1d19f697067f9415950d9aecafe972572e15fd5fee2ab755a7c42f85f715c', '01a2cfe0-75da-7ee3-b699-0bebc4a4fd90');

INSERT INTO pq_key (digest, job_id)
VALUES ('b6fbe8b73f495876a86e638a84b9dcb88ae2f28c7d3695e4b4eca2682a519e26', '01a2cfe0-75bb-7850-b74b-2241f78cffd3');

INSERT INTO pq_key (digest, job_id)
VALUES ('ba20f961904ed7209ea4e344ece84491c81a362ec985012ee5eba521702a22fe', '01a2cfe0-7569-771d-a915-38e53c3e6c50');

INSERT INTO pq_key (digest, job_id)
VALUES ('bb9331978858dde255b131b294e91dea02a5db83b33f218e3e6441450178757f', '01a2cfe0-7609-7238-9532-104298042914');

INSERT INTO pq_lease (job_id, token, locked_until)
VALUES ('01a2cfe0-7390-7d95-8c2f-6bcd6782fe40', 'ed91efc9e14c42ff', 1735715523208);

INSERT INTO pq_lease (job_id, token, locked_until)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714125', '51972cd151e25673', 1735711964200);

INSERT INTO pq_lease (job_id, token, locked_until)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714126', '51972cd151e25673', 1735711964200);

INSERT INTO pq_queue (name, paused)
VALUES ('zurückgestellt', 1);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-1', 0, 1735711942739, 1735711940739, '["envíos 📦","limitée","ordonnée","tâches","étapes"]', NULL, '{"limitée":{"fleet_limit":{"concurrency":5,"rate_max":100,"rate_duration_seconds":3600},"groups":{"concurrency":1,"rate_max":null,"rate_duration_seconds":null,"ordered":false},"batching":null},"ordonnée":{"fleet_limit":null,"groups":{"concurrency":null,"rate_max":null,"rate_duration_seconds":null,"ordered":true},"batching":null}}', 1735711940739);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-2', 1, 0, NULL, '[]', NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('boutique.ranger', NULL, 'UTC', 3600000, 201735715524280, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{}', 'boutique.ranger', NULL, NULL, 1735711943914, 'c14a9dc81a4c1f7429da453a7b403e241257333a0976419364c4ffbaa9108fa3');

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('résumé ⏰', '30 3 * * *', 'Europe/Paris', NULL, 1735785000000, NULL, 'envíos 📦', -7, 600500, NULL, NULL, '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\ 100%"}', '{"case":"scheduled","text":"Zoë''s «café» 中文 🦆 \\ 100%","nul":"\u0000"}', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, "group", tags, declared_until, replaced)
VALUES ('étiqueté', NULL, 'UTC', 3600000, 201735715524485, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"labelled tick"}', 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL);

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', 'commande:7');

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', 'été ☀');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-7145-7356-835e-6f2daa50fb41', 1, 1735711922586, 1735711922674, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-7272-7292-8f56-66310b3d1944', 1, 1735711922879, 1735711922938, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/make_dumps.py\", line 25, in handle\n    raise ValueError(contents.TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411e', 1, 1735711924962, 1735711925392, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\ 100%","traceback":"Traceback (most recent call last):\n  File \"portqueue-core/src/portqueue/_worker/executor.py\", line 150, in _run\n    value = await self._runner.run(held, job)\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n  File \"tests/stored/features.py\", line 62, in _weigh\n    raise ValueError(TEXT)\nValueError: Zoë''s «café» 中文 🦆 \\ 100%\n"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714125', '51972cd151e25673', '{"done": 3, "total": 7.5, "message": "Zo\u00eb''s \u00abcaf\u00e9\u00bb \u4e2d\u6587 \ud83e\udd86 \\ 100%"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714126', '51972cd151e25673', '{"done": 3, "total": 7.5, "message": "Zo\u00eb''s \u00abcaf\u00e9\u00bb \u4e2d\u6587 \ud83e\udd86 \\ 100%"}');

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('bc54ab6a10d1d5433f60424a249c556398abd204ed5931de08c3aff738036972', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('limitée', 'locataire:é', 1);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('ordonnée', NULL, 1);

INSERT INTO pq_place (job_id, token, kept_until, queue, "group")
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714126', '51972cd151e25673', 1735711955645, 'limitée', 'locataire:é');

INSERT INTO pq_place (job_id, token, kept_until, queue, "group")
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714126', '51972cd151e25673', 1735711968891, 'limitée', 'locataire:é');

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 1735711926078, '51972cd151e25673', 2, 1735715526129);

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', 1735711926078, '51972cd151e25673', 2, 1735715526129);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('1240d28526f90f8583de025e9220be915f4db058223a767be286bf362c4bb827', 'limitée', 'en pause ⏸', 1, NULL);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 'limitée', 'locataire:é', 0, '{"concurrency":2,"rate_max":50,"rate_duration_seconds":3600}');

INSERT INTO pq_process (token, instance_name, host, pid, last_seen_at, alive_until, queues)
VALUES ('9aa464eb0c567abe', 'ouvrière-1', 'vm', 2105, 1735711947679, 1735711949679, '["envíos 📦","limitée","ordonnée","tâches","étapes"]');

INSERT INTO pq_stopping (job_id, token, kept_until)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714126', '51972cd151e25673', 1735711977784);

INSERT INTO pq_debounce (digest, job_id)
VALUES ('25f79849d21021d78435c6afc11ab344cdf6ce4328bc9f64a175d9854d6fbf16', '01a2cfe0-7924-7c26-ae36-4cc8b4714124');

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', '01a2cfe0-7924-7c26-ae36-4cc8b471411f', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', '01a2cfe0-7924-7c26-ae36-4cc8b4714121', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411e', '01a2cfe0-7924-7c26-ae36-4cc8b4714120', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411e', '01a2cfe0-7924-7c26-ae36-4cc8b4714121', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-9b1e-7415-9a85-5ae8a22482d1', '01a2cfe0-7924-7c26-ae36-4cc8b471412a', 602061508, 2);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-9b1e-7415-9a85-5ae8a22482d2', '01a2cfe0-7924-7c26-ae36-4cc8b471412a', 602061508, 2);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', '01a2cfe0-7924-7c26-ae36-4cc8b471411f', 0, 0);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471411d', '01a2cfe0-7924-7c26-ae36-4cc8b4714121', 0, 1);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-9b1e-7415-9a85-5ae8a22482d2', '01a2cfe0-7924-7c26-ae36-4cc8b471412a', 602061508, 2);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714128', 'emballer', 'step', '42608ea310120de5', 0, 1, NULL, 1735711925323, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714128', 'curseur', 'save', '42608ea310120de5', 0, 2, NULL, 1735711925781, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714128', 'trop tard', 'receive', '531f565bb09bc84d', 2, 1, 1735711926247, 1735711930173, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714128', 'sieste', 'sleep', '531f565bb09bc84d', 1, 2, 1735715530396, 1735711930396, '"2027-01-01T07:12:10.396000Z"');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714129', 'curseur', 'save', '260b056ffb6ed9d2', 0, 2, NULL, 1735711927759, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714129', 'trop tard', 'receive', '2986d19f7ad0c38f', 2, 1, 1735711928134, 1735711931376, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714129', 'accord', 'receive', '2986d19f7ad0c38f', 1, 2, NULL, 1735711931774, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714129', 'emballer', 'step', '260b056ffb6ed9d2', 0, 1, NULL, 1735711927293, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471412a', 'emballer', 'step', '13bd4894099aa052', 0, 1, NULL, 1735711928778, '{"label":"Zoë''s «café» 中文 🦆 \\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471412a', 'curseur', 'save', '13bd4894099aa052', 0, 2, NULL, 1735711929113, '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471412a', 'trop tard', 'receive', 'd97f5701e05a1dc9', 2, 1, 1735711929380, 1735711932962, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b471412a', 'enfants', 'run_jobs', 'd97f5701e05a1dc9', 1, 2, NULL, 1735711933475, '["01a2cfe0-9b1e-7415-9a85-5ae8a22482d1","01a2cfe0-9b1e-7415-9a85-5ae8a22482d2"]');

INSERT INTO pq_message (job_id, name, token, data)
VALUES ('01a2cfe0-7924-7c26-ae36-4cc8b4714129', 'en avance', 'b2a9ac374d356f59', '{"reçu":["Zoë''s «café» 中文 🦆 \\ 100%",1180591620717411303424,0.1,null]}');
