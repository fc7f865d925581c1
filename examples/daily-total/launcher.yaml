watches:
  - name: totals
    map: day.map.yaml
    schedule: "0 18 * * *"
    zone: Europe/Berlin
