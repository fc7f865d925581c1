CREATE TABLE IF NOT EXISTS kafka_adapter_outboxes (outbox varchar(255) NOT NULL PRIMARY KEY, format_version integer NOT NULL, register_topic varchar(255) NOT NULL, batch bigint NOT NULL)
INSERT INTO kafka_adapter_outboxes (outbox, format_version, register_topic, batch) VALUES ('events', 1, 'shop.rows', 6)
