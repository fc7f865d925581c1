watches:
  - name: export
    map: export.map.yaml
    schedule: "30 2 * * *"
    zone: Europe/Berlin
    offsets: {file: export.time.json} # the map touches no Kafka
