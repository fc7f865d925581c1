CREATE TABLE IF NOT EXISTS kafka_adapter_offsets (
  reader TEXT NOT NULL,
  topic TEXT NOT NULL,
  partition_id INTEGER NOT NULL,
  format INTEGER NOT NULL,
  version BIGINT NOT NULL,
  topic_id VARCHAR(64) NOT NULL,
  next_offset BIGINT NOT NULL,
  leader_epoch INTEGER NOT NULL,
  pending TEXT NOT NULL,
  PRIMARY KEY (reader, topic, partition_id)
);
INSERT INTO kafka_adapter_offsets VALUES ('folder 7f3a', '', -1, 1, 4, '', 0, -1, '{"files":["a1","b2"]}');
INSERT INTO kafka_adapter_offsets VALUES ('group store on c1', 'orders', 2, 1, 9, 'q5tV1n0eTQmX0dQ2d1Zs8A', 42, 3, '{"set_aside":{"40":{"code":11,"reason":"no such customer"}}}');
