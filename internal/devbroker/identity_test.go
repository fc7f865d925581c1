package devbroker_test

import (
	"testing"

	"kafka-adapter/internal/devbroker"
	"kafka-adapter/internal/test/kafkatest"
)

func clusterID(t *testing.T, judge *kafkatest.Broker) string {
	t.Helper()
	metadata, err := judge.Admin(t).BrokerMetadata(kafkatest.Context(t))
	if err != nil {
		t.Fatal(err)
	}
	return metadata.Cluster
}

func TestTwoBrokersAreTwoClustersAndADataFolderStaysOne(t *testing.T) {
	stored := devbroker.Config{DataDir: t.TempDir()}
	broker, first := start(t, stored)
	_, second := start(t, devbroker.Config{})
	id := clusterID(t, first)
	if clusterID(t, second) == id {
		t.Errorf("both brokers are the cluster %s", id)
	}
	broker.Close()
	if _, restarted := start(t, stored); clusterID(t, restarted) != id {
		t.Errorf("the cluster %s came back as %s", id, clusterID(t, restarted))
	}
}
