watches:
  - name: billing
    map: invoice.map.yaml
    overrides: -IAKAFKA1 '-GID billing -ETP orders-failed' -OAKAFKA1 '-TID billing'
    retry: {attempts: 2, backoff: 100ms}
