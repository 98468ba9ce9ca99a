START TRANSACTION;

CREATE TABLE pq_migration (
	version BIGINT NOT NULL,
	oldest_code_version BIGINT NOT NULL,
	applied_at BIGINT NOT NULL,
	PRIMARY KEY (version)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_job (
	id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	status VARCHAR(9) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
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
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin,
	instance_name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	idempotency_key VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	schedule_name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	queue VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	priority BIGINT NOT NULL,
	timeout_ms BIGINT,
	expire_in_ms BIGINT,
	singleton_key VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	retry LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	metadata LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	data LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
	return_value LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	error LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	PRIMARY KEY (id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_job_by_claim ON pq_job (queue, claim_rank, run_at, id);

CREATE INDEX pq_job_by_expiry ON pq_job (expires_at);

CREATE INDEX pq_job_by_finish ON pq_job (queue, status, finished_at);

CREATE INDEX pq_job_by_status ON pq_job (status, queue, id);

CREATE INDEX pq_job_by_wake ON pq_job (queue, wake_at);

CREATE TABLE pq_key (
	digest VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	PRIMARY KEY (digest)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_lease (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	locked_until BIGINT NOT NULL,
	PRIMARY KEY (job_id, token)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_queue (
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	paused BIGINT NOT NULL,
	PRIMARY KEY (name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_instance (
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	paused BIGINT NOT NULL,
	alive_until BIGINT NOT NULL,
	last_seen_at BIGINT,
	queues LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
	PRIMARY KEY (name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_schedule (
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	cron VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	timezone VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	every_ms BIGINT,
	next_run_at BIGINT NOT NULL,
	last_run_at BIGINT,
	queue VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	priority BIGINT NOT NULL,
	timeout_ms BIGINT,
	expire_in_ms BIGINT,
	singleton_key VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	retry LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	metadata LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	data LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
	PRIMARY KEY (name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_schedule_by_next_run ON pq_schedule (next_run_at);

ALTER TABLE pq_job ADD task VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */;

ALTER TABLE pq_job ADD `group` VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */;

ALTER TABLE pq_job ADD tags LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE pq_schedule ADD task VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */;

ALTER TABLE pq_schedule ADD `group` VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */;

ALTER TABLE pq_schedule ADD tags LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE pq_schedule ADD declared_until BIGINT;

ALTER TABLE pq_schedule ADD replaced VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin;

ALTER TABLE pq_job ADD debounce LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE pq_job ADD parent_ids LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE pq_job ADD even_if_failed BIGINT;

ALTER TABLE pq_instance ADD problem VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */;

ALTER TABLE pq_instance ADD limits LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;

ALTER TABLE pq_instance ADD limits_at BIGINT;

CREATE INDEX pq_job_by_task ON pq_job (task, id);

CREATE INDEX pq_job_by_group ON pq_job (`group`, id);

CREATE INDEX pq_job_by_turn ON pq_job (queue, finished_at, wake_at, `group`, claim_rank, run_at, id);

CREATE INDEX pq_job_by_line ON pq_job (queue, finished_at, `group`, created_at, id);

CREATE TABLE pq_tag (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	PRIMARY KEY (job_id, name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_tag_by_name ON pq_tag (name, job_id);

CREATE TABLE pq_attempt (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	ordinal BIGINT NOT NULL,
	started_at BIGINT NOT NULL,
	finished_at BIGINT NOT NULL,
	instance_name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	error LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	PRIMARY KEY (job_id, ordinal)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_progress (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	report LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
	PRIMARY KEY (job_id)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_gate (
	queue VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	turn VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	is_awaited BIGINT NOT NULL,
	PRIMARY KEY (queue)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_place (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	kept_until BIGINT NOT NULL,
	queue VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	`group` VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	PRIMARY KEY (job_id, token, kept_until)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_place_by_queue ON pq_place (queue);

CREATE TABLE pq_start_log (
	lane VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	started_at BIGINT NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	jobs BIGINT NOT NULL,
	kept_until BIGINT NOT NULL,
	PRIMARY KEY (lane, started_at, token)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_start_log_by_age ON pq_start_log (kept_until);

CREATE TABLE pq_group_rule (
	lane VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	queue VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	paused BIGINT NOT NULL,
	fleet_limit VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */,
	PRIMARY KEY (lane)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_group_rule_by_queue ON pq_group_rule (queue);

CREATE TABLE pq_process (
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	instance_name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	host VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	pid BIGINT NOT NULL,
	last_seen_at BIGINT NOT NULL,
	alive_until BIGINT NOT NULL,
	queues LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
	PRIMARY KEY (token)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_stopping (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	kept_until BIGINT NOT NULL,
	PRIMARY KEY (job_id, token)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_debounce (
	digest VARCHAR(64) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	PRIMARY KEY (digest)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_debounce_by_job ON pq_debounce (job_id);

CREATE TABLE pq_edge (
	parent_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	wave BIGINT NOT NULL,
	kind BIGINT NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_edge_by_job ON pq_edge (job_id, wave, parent_id);

CREATE TABLE pq_blocker (
	parent_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	wave BIGINT NOT NULL,
	kind BIGINT NOT NULL,
	PRIMARY KEY (parent_id, job_id, wave)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE INDEX pq_blocker_by_job ON pq_blocker (job_id, wave, parent_id);

CREATE TABLE pq_step (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	kind VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	state BIGINT NOT NULL,
	ordinal BIGINT NOT NULL,
	due_at BIGINT,
	saved_at BIGINT NOT NULL,
	data LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin,
	PRIMARY KEY (job_id, name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

CREATE TABLE pq_message (
	job_id VARCHAR(36) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	name VARCHAR(255) CHARACTER SET utf8mb4 /*!80017 COLLATE utf8mb4_0900_bin */ /*M! COLLATE utf8mb4_nopad_bin */ NOT NULL,
	token VARCHAR(16) CHARACTER SET ascii COLLATE ascii_bin NOT NULL,
	data LONGTEXT CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NOT NULL,
	PRIMARY KEY (job_id, name)
)ENGINE=InnoDB ROW_FORMAT=DYNAMIC;

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (1, 1, (TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000));

INSERT INTO pq_migration (version, oldest_code_version, applied_at) VALUES (2, 1, (TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(3)) DIV 1000));

COMMIT;

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-46d5-7b14-a572-254290699e8e', 'COMPLETED', 1735711911642, 1735711911642, 0, 0, NULL, NULL, NULL, 1735711911652, 1735711911657, NULL, 'd41871ad2bcded23', 'ouvrière-1', 'completed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'completed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"completed","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', '{"reçu":["Zoë''s «café» 中文 🦆 \\\\ 100%",1180591620717411303424,0.1,null]}', NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-46f1-7a21-a9e2-07be57154197', 'FAILED', 1735711911667, 1735711911667, 0, 0, NULL, NULL, NULL, 1735711911669, 1735711911676, NULL, '227bccd032669d38', 'ouvrière-1', 'failed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'failed único', '{"max_attempts":1,"delay_seconds":0,"backoff":null}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"failed","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\\\ 100%","traceback":"Traceback (most recent call last):\\n  File \\"portqueue-core/src/portqueue/_worker/executor.py\\", line 150, in _run\\n    value = await self._runner.run(held, job)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"tests/stored/make_dumps.py\\", line 25, in handle\\n    raise ValueError(contents.TEXT)\\nValueError: Zoë''s «café» 中文 🦆 \\\\ 100%\\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4704-7bbd-8275-5410be764b68', 'RETRY', 1735715511695, 1735711911686, 1, 0, NULL, 1735715511695, NULL, 1735711911689, NULL, NULL, '605b1fee64a6ce93', 'ouvrière-1', 'retrying clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'retrying único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"retrying","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\\\ 100%","traceback":"Traceback (most recent call last):\\n  File \\"portqueue-core/src/portqueue/_worker/executor.py\\", line 150, in _run\\n    value = await self._runner.run(held, job)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"tests/stored/make_dumps.py\\", line 25, in handle\\n    raise ValueError(contents.TEXT)\\nValueError: Zoë''s «café» 中文 🦆 \\\\ 100%\\n"}', NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4717-738a-bed2-51182b0a7a49', 'ACTIVE', 1735711911704, 1735711911704, 0, 0, NULL, NULL, NULL, 1735711911707, NULL, 1735711941707, 'c47e0b326a3437f0', 'ouvrière-1', 'running clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'running único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"running","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-471e-7f08-a9d1-2410a301db76', 'CANCELLED', 1735711911714, 1735711911714, 0, 0, NULL, NULL, NULL, NULL, 1735711911723, NULL, NULL, NULL, 'cancelled clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'cancelled único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"cancelled","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-472e-7c0d-9b58-31be16e9778b', 'EXPIRED', 1735711911728, 1735711911728, 0, 0, NULL, NULL, NULL, NULL, 1735711911821, NULL, NULL, NULL, 'expired clé 🔑', NULL, 'envíos 📦', -7, 600500, 1, 'expired único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"expired","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-47a7-7748-b403-46e50680b30a', 'PENDING', 1735711911849, 1735711911849, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'due clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'due único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"due","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-47ab-763d-a35a-7193e7ca55d6', 'PENDING', 1735715511852, 1735711911852, 0, 0, NULL, 1735715511852, NULL, NULL, NULL, NULL, NULL, NULL, 'delayed clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'delayed único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"delayed","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-47ae-7ddd-beca-3b8fbbbaa56c', 'PENDING', 1735711911856, 1735711911856, 0, 0, 7, NULL, 1735715511856, NULL, NULL, NULL, NULL, NULL, 'expiring clé 🔑', NULL, 'envíos 📦', -7, 600500, 3600000, 'expiring único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"expiring","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-47b2-7b90-bb9e-1fe04f5aec5f', 'PENDING', 221750784000000, 1735711911860, 0, 0, NULL, 221750784000000, NULL, NULL, NULL, NULL, NULL, NULL, 'distant clé 🔑', NULL, 'envíos 📦', -7, 600500, NULL, 'distant único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"distant","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-47b6-735d-946d-734c6a46eef1', 'PENDING', 1735711911865, 1735711911865, 0, 0, 7, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'paused clé 🔑', NULL, 'zurückgestellt', -7, 600500, NULL, 'paused único', '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"paused","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', 'PENDING', 1735715511957, 1735711911957, 0, 0, NULL, 1735715511957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"parent","parcel":{"label":"Zoë''s «café» 中文 🦆 \\\\ 100%","grams":250}}', NULL, NULL, 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fc', 'FAILED', 1735711911957, 1735711911957, 0, 0, NULL, NULL, NULL, 1735711911996, 1735711912047, NULL, 'c6b1b33ee8a182d4', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cause"}', NULL, '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\\\ 100%","traceback":"Traceback (most recent call last):\\n  File \\"portqueue-core/src/portqueue/_worker/executor.py\\", line 150, in _run\\n    value = await self._runner.run(held, job)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"tests/stored/features.py\\", line 62, in _weigh\\n    raise ValueError(TEXT)\\nValueError: Zoë''s «café» 中文 🦆 \\\\ 100%\\n"}', 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fd', 'PENDING', 1735711911957, 1735711911957, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"blocked","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfe0-4802-73ab-a33a-0d1687a9c3fb"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fe', 'CANCELLED', 1735711911957, 1735711911957, 0, 0, NULL, NULL, NULL, NULL, 1735711912121, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"cancelled for cause","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, '{"type":"DependencyError","message":"Job 01a2cfe0-4802-73ab-a33a-0d1687a9c3fc, which it comes after, is FAILED. The cause is job 01a2cfe0-4802-73ab-a33a-0d1687a9c3fc.","traceback":""}', NULL, NULL, NULL, NULL, '["01a2cfe0-4802-73ab-a33a-0d1687a9c3fc"]', NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3ff', 'PENDING', 1735711911957, 1735711911957, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"undeterred","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, '["01a2cfe0-4802-73ab-a33a-0d1687a9c3fc","01a2cfe0-4802-73ab-a33a-0d1687a9c3fb"]', 1);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c400', 'PENDING', 1735715511957, 1735711911957, 0, 0, NULL, 1735715511957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"first in line","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c401', 'PENDING', 1735711911957, 1735711911957, 0, 0, -9, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 9, NULL, NULL, NULL, NULL, NULL, '{"case":"second in line","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c402', 'PENDING', 1735715511957, 1735711911957, 0, 0, NULL, 1735715511957, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'ordonnée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"debounced","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, '{"key":"rebond 🏀","wait_seconds":3600,"max_wait_seconds":7200}', NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c403', 'ACTIVE', 1735711911957, 1735711911957, 0, 0, NULL, NULL, NULL, 1735711912070, NULL, 1735711942070, 'a9887fcd4f53c6b2', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"progressing","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c404', 'CANCELLED', 1735711911957, 1735711911957, 0, 0, NULL, NULL, NULL, 1735711912070, 1735711912574, NULL, 'a9887fcd4f53c6b2', 'ouvrière-1', NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"stopping","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, 'locataire:é', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c405', 'PENDING', 1735711911957, 1735711911957, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'limitée', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"in a paused group","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, 'en pause ⏸', NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c406', 'PENDING', 1735715512288, 1735711911957, 0, 0, NULL, 1735715512288, NULL, 1735711912273, NULL, NULL, '4e43d6ad460a8f75', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"sleeping","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c407', 'PENDING', 1735711912250, 1735711911957, 0, 0, NULL, NULL, NULL, 1735711912293, NULL, NULL, '42e0915e40fa98e8', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"receiving","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c408', 'PENDING', 1735711912267, 1735711911957, 0, 0, NULL, NULL, NULL, 1735711912305, NULL, NULL, '351252b25e102add', 'ouvrière-1', NULL, NULL, 'étapes', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"supervising","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-497a-732e-914e-0a89a1493566', 'COMPLETED', 1735711912317, 1735711912317, 0, 0, NULL, NULL, NULL, 1735711912322, 1735711912327, NULL, '6366fa4f771ea365', 'ouvrière-1', NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"quick child"}', '250', NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_job (id, status, run_at, created_at, retry_attempt, stall_count, claim_rank, wake_at, expires_at, started_at, finished_at, locked_until, token, instance_name, idempotency_key, schedule_name, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, return_value, error, task, `group`, tags, debounce, parent_ids, even_if_failed)
VALUES ('01a2cfe0-497a-732e-914e-0a89a1493567', 'PENDING', 1735715512317, 1735711912317, 0, 0, NULL, 1735715512317, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"late child"}', NULL, NULL, 'boutique.peser', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_key (digest, job_id)
VALUES ('1a274f9cb8e7cb8176e5110c129db332a868430a6860eb54a7da4380d1dc75ee', '01a2cfe0-4704-7bbd-8275-5410be764b68');

INSERT INTO pq_key (digest, job_id)
VALUES ('2024592a47c5f513763126ff6c5962f661afc419b4b72b1b7d2af4e67ef669a5', '01a2cfe0-472e-7c0d-9b58-31be16e9778b');

INSERT INTO pq_key (digest, job_id)
VALUES ('259f93b879b165af9d68f98fd8ad4fc13d0b205887141e0fb08b1ad13a1d3ddd', '01a2cfe0-4717-738a-bed2-51182b0a7a49');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e566f401714d2c1d34a62ff4818c3fb4635da4f306d8809c8e8b292b14e21a2', '01a2cfe0-47b2-7b90-bb9e-1fe04f5aec5f');

INSERT INTO pq_key (digest, job_id)
VALUES ('2e658477b693f69748651804fb28268e49689b3a50459082ddfac83315f87aa4', '01a2cfe0-4704-7bbd-8275-5410be764b68');

INSERT INTO pq_key (digest, job_id)
VALUES ('358d81512a3b04ccc35e79cc7d5a34c7d9b668c1b7b20576e8c5b4be397515ab', '01a2cfe0-46f1-7a21-a9e2-07be57154197');

INSERT INTO pq_key (digest, job_id)
VALUES ('48faed19df94994ae7136585de918f7fdb504254e5d0a4fcb5f12378c8435474', '01a2cfe0-47ae-7ddd-beca-3b8fbbbaa56c');

INSERT INTO pq_key (digest, job_id)
VALUES ('56b76d2a48ad56fefaac3f524a40c2e985b5dc55e1d3c296f05c06e6bce86fca', '01a2cfe0-47ab-763d-a35a-7193e7ca55d6');

INSERT INTO pq_key (digest, job_id)
VALUES ('6026dab7153dd04cb6838dba861762031c5180cd0dcadb59e9e6d3a771a8ddad', '01a2cfe0-47b6-735d-946d-734c6a46eef1');

INSERT INTO pq_key (digest, job_id)
VALUES ('8b49b2f5bdaa2084350cc6a7991e13f998fd341ed5e1e6165d02de8d6145b73c', '01a2cfe0-47b6-735d-946d-734c6a46eef1');

INSERT INTO pq_key (digest, job_id)
VALUES ('a4c8dd6aaef0a77d4ca9d249088c407743a73c166ea9d07dea1baff4fce68c5b', '01a2cfe0-46d5-7b14-a572-254290699e8e');

INSERT INTO pq_key (digest, job_id)
VALUES ('a8e623ab2df9a7fce16765075f8eb2f26e63f9a4359776316de866426d98ce09', '01a2cfe0-471e-7f08-a9d1-2410a301db76');

INSERT INTO pq_key (digest, job_id)
VALUES ('aa1ca2f9c507d506d87b2fb65c1d0c916907136eb8bf6ab1910d02c22397afc6', '01a2cfe0-47a7-7748-b403-46e50680b30a');

INSERT INTO pq_key (digest, job_id)
VALUES ('af05fd44885a9f1378f9ca7ff14bfe7a6418fa136a1a0a5ae8703475807b870c', '01a2cfe0-4717-738a-bed2-51182b0a7a49');

INSERT INTO pq_key (digest, job_id)
VALUES ('b5a1d19f697067f9415950d9aecafe972572e15fd5fee2ab755a7c42f85f715c', '01a2cfe0-47ae-7ddd-beca-3b8fbbbaa56c');

INSERT INTO pq_key (digest, job_id)
VALUES ('b6fbe8b73f495876a86e638a84b9dcb88ae2f28c7d3695e4b4eca2682a519e26', '01a2cfe0-47ab-763d-a35a-7193e7ca55d6');

INSERT INTO pq_key (digest, job_id)
VALUES ('ba20f961904ed7209ea4e344ece84491c81a362ec985012ee5eba521702a22fe', '01a2cfe0-47a7-7748-b403-46e50680b30a');

INSERT INTO pq_key (digest, job_id)
VALUES ('bb9331978858dde255b131b294e91dea02a5db83b33f218e3e6441450178757f', '01a2cfe0-47b2-7b90-bb9e-1fe04f5aec5f');

INSERT INTO pq_lease (job_id, token, locked_until)
VALUES ('01a2cfe0-4717-738a-bed2-51182b0a7a49', 'c47e0b326a3437f0', 1735715511712);

INSERT INTO pq_queue (name, paused)
VALUES ('zurückgestellt', 1);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-1', 0, 1735711914741, 1735711912741, '["envíos 📦","limitée","ordonnée","tâches","étapes"]', NULL, '{"limitée":{"fleet_limit":{"concurrency":5,"rate_max":100,"rate_duration_seconds":3600},"groups":{"concurrency":1,"rate_max":null,"rate_duration_seconds":null,"ordered":false},"batching":null},"ordonnée":{"fleet_limit":null,"groups":{"concurrency":null,"rate_max":null,"rate_duration_seconds":null,"ordered":true},"batching":null}}', 1735711912741);

INSERT INTO pq_instance (name, paused, alive_until, last_seen_at, queues, problem, limits, limits_at)
VALUES ('ouvrière-2', 1, 0, NULL, '[]', NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, `group`, tags, declared_until, replaced)
VALUES ('boutique.ranger', NULL, 'UTC', 3600000, 201735715511915, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{}', 'boutique.ranger', NULL, NULL, 1735711914534, 'c14a9dc81a4c1f7429da453a7b403e241257333a0976419364c4ffbaa9108fa3');

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, `group`, tags, declared_until, replaced)
VALUES ('résumé ⏰', '30 3 * * *', 'Europe/Paris', NULL, 1735785000000, NULL, 'envíos 📦', -7, 600500, NULL, NULL, '{"max_attempts":2,"delay_seconds":3600,"backoff":{"strategy":"EXPONENTIAL","factor":3,"max_delay_seconds":3600,"jitter":false}}', '{"région":"Zoë''s «café» 中文 🦆 \\\\ 100%"}', '{"case":"scheduled","text":"Zoë''s «café» 中文 🦆 \\\\ 100%","nul":"\\u0000"}', NULL, NULL, NULL, NULL, NULL);

INSERT INTO pq_schedule (name, cron, timezone, every_ms, next_run_at, last_run_at, queue, priority, timeout_ms, expire_in_ms, singleton_key, retry, metadata, data, task, `group`, tags, declared_until, replaced)
VALUES ('étiqueté', NULL, 'UTC', 3600000, 201735715511933, NULL, 'tâches', 0, NULL, NULL, NULL, NULL, NULL, '{"case":"labelled tick"}', 'boutique.peser', 'locataire:é', '["commande:7","été ☀"]', NULL, NULL);

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', 'commande:7');

INSERT INTO pq_tag (job_id, name)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', 'été ☀');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-46f1-7a21-a9e2-07be57154197', 1, 1735711911669, 1735711911673, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\\\ 100%","traceback":"Traceback (most recent call last):\\n  File \\"portqueue-core/src/portqueue/_worker/executor.py\\", line 150, in _run\\n    value = await self._runner.run(held, job)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"tests/stored/make_dumps.py\\", line 25, in handle\\n    raise ValueError(contents.TEXT)\\nValueError: Zoë''s «café» 中文 🦆 \\\\ 100%\\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-4704-7bbd-8275-5410be764b68', 1, 1735711911689, 1735711911691, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\\\ 100%","traceback":"Traceback (most recent call last):\\n  File \\"portqueue-core/src/portqueue/_worker/executor.py\\", line 150, in _run\\n    value = await self._runner.run(held, job)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"tests/stored/make_dumps.py\\", line 25, in handle\\n    raise ValueError(contents.TEXT)\\nValueError: Zoë''s «café» 中文 🦆 \\\\ 100%\\n"}');

INSERT INTO pq_attempt (job_id, ordinal, started_at, finished_at, instance_name, error)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fc', 1, 1735711911996, 1735711912030, 'ouvrière-1', '{"type":"ValueError","message":"Zoë''s «café» 中文 🦆 \\\\ 100%","traceback":"Traceback (most recent call last):\\n  File \\"portqueue-core/src/portqueue/_worker/executor.py\\", line 150, in _run\\n    value = await self._runner.run(held, job)\\n            ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\\n  File \\"tests/stored/features.py\\", line 62, in _weigh\\n    raise ValueError(TEXT)\\nValueError: Zoë''s «café» 中文 🦆 \\\\ 100%\\n"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c403', 'a9887fcd4f53c6b2', '{"done": 3, "total": 7.5, "message": "Zo\\u00eb''s \\u00abcaf\\u00e9\\u00bb \\u4e2d\\u6587 \\ud83e\\udd86 \\\\ 100%"}');

INSERT INTO pq_progress (job_id, token, report)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c404', 'a9887fcd4f53c6b2', '{"done": 3, "total": 7.5, "message": "Zo\\u00eb''s \\u00abcaf\\u00e9\\u00bb \\u4e2d\\u6587 \\ud83e\\udd86 \\\\ 100%"}');

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('bc54ab6a10d1d5433f60424a249c556398abd204ed5931de08c3aff738036972', NULL, 0);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('limitée', 'locataire:é', 1);

INSERT INTO pq_gate (queue, turn, is_awaited)
VALUES ('ordonnée', NULL, 1);

INSERT INTO pq_place (job_id, token, kept_until, queue, `group`)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c404', 'a9887fcd4f53c6b2', 1735711942070, 'limitée', 'locataire:é');

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 1735711912114, 'a9887fcd4f53c6b2', 2, 1735715512165);

INSERT INTO pq_start_log (lane, started_at, token, jobs, kept_until)
VALUES ('5155d2034edac31f41b03defdcfbc32c16ebb162288d7da44ab1bb9c60bc3f62', 1735711912114, 'a9887fcd4f53c6b2', 2, 1735715512165);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('1240d28526f90f8583de025e9220be915f4db058223a767be286bf362c4bb827', 'limitée', 'en pause ⏸', 1, NULL);

INSERT INTO pq_group_rule (lane, queue, name, paused, fleet_limit)
VALUES ('49ca13ba40871931bab2d378f89916170af3d5c81c495d64a05ed0989d2f5987', 'limitée', 'locataire:é', 0, '{"concurrency":2,"rate_max":50,"rate_duration_seconds":3600}');

INSERT INTO pq_process (token, instance_name, host, pid, last_seen_at, alive_until, queues)
VALUES ('de6fb3c842dea7f5', 'ouvrière-1', 'vm', 2105, 1735711912749, 1735711914749, '["envíos 📦","limitée","ordonnée","tâches","étapes"]');

INSERT INTO pq_stopping (job_id, token, kept_until)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c404', 'a9887fcd4f53c6b2', 1735711942730);

INSERT INTO pq_debounce (digest, job_id)
VALUES ('25f79849d21021d78435c6afc11ab344cdf6ce4328bc9f64a175d9854d6fbf16', '01a2cfe0-4802-73ab-a33a-0d1687a9c402');

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', '01a2cfe0-4802-73ab-a33a-0d1687a9c3fd', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', '01a2cfe0-4802-73ab-a33a-0d1687a9c3ff', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fc', '01a2cfe0-4802-73ab-a33a-0d1687a9c3fe', 0, 0);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fc', '01a2cfe0-4802-73ab-a33a-0d1687a9c3ff', 0, 1);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-497a-732e-914e-0a89a1493566', '01a2cfe0-4802-73ab-a33a-0d1687a9c408', 602061508, 2);

INSERT INTO pq_edge (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-497a-732e-914e-0a89a1493567', '01a2cfe0-4802-73ab-a33a-0d1687a9c408', 602061508, 2);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', '01a2cfe0-4802-73ab-a33a-0d1687a9c3fd', 0, 0);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c3fb', '01a2cfe0-4802-73ab-a33a-0d1687a9c3ff', 0, 1);

INSERT INTO pq_blocker (parent_id, job_id, wave, kind)
VALUES ('01a2cfe0-497a-732e-914e-0a89a1493567', '01a2cfe0-4802-73ab-a33a-0d1687a9c408', 602061508, 2);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c406', 'curseur', 'save', 'd7a5e380c3fdc8ea', 0, 2, NULL, 1735711912162, '{"reçu":["Zoë''s «café» 中文 🦆 \\\\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c406', 'emballer', 'step', 'd7a5e380c3fdc8ea', 0, 1, NULL, 1735711912061, '{"label":"Zoë''s «café» 中文 🦆 \\\\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c406', 'sieste', 'sleep', '4e43d6ad460a8f75', 1, 2, 1735715512288, 1735711912288, '"2027-01-01T07:11:52.288000Z"');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c406', 'trop tard', 'receive', '4e43d6ad460a8f75', 2, 1, 1735711912207, 1735711912277, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c407', 'accord', 'receive', '42e0915e40fa98e8', 1, 2, NULL, 1735711912299, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c407', 'curseur', 'save', 'fd8b3c130829fc61', 0, 2, NULL, 1735711912244, '{"reçu":["Zoë''s «café» 中文 🦆 \\\\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c407', 'emballer', 'step', 'fd8b3c130829fc61', 0, 1, NULL, 1735711912225, '{"label":"Zoë''s «café» 中文 🦆 \\\\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c407', 'trop tard', 'receive', '42e0915e40fa98e8', 2, 1, 1735711912250, 1735711912296, NULL);

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c408', 'curseur', 'save', '01877fc976e90ad9', 0, 2, NULL, 1735711912263, '{"reçu":["Zoë''s «café» 中文 🦆 \\\\ 100%",1180591620717411303424,0.1,null]}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c408', 'emballer', 'step', '01877fc976e90ad9', 0, 1, NULL, 1735711912259, '{"label":"Zoë''s «café» 中文 🦆 \\\\ 100%","grams":250}');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c408', 'enfants', 'run_jobs', '351252b25e102add', 1, 2, NULL, 1735711912315, '["01a2cfe0-497a-732e-914e-0a89a1493566","01a2cfe0-497a-732e-914e-0a89a1493567"]');

INSERT INTO pq_step (job_id, name, kind, token, state, ordinal, due_at, saved_at, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c408', 'trop tard', 'receive', '351252b25e102add', 2, 1, 1735711912267, 1735711912307, NULL);

INSERT INTO pq_message (job_id, name, token, data)
VALUES ('01a2cfe0-4802-73ab-a33a-0d1687a9c407', 'en avance', '948e23143e63175f', '{"reçu":["Zoë''s «café» 中文 🦆 \\\\ 100%",1180591620717411303424,0.1,null]}');
