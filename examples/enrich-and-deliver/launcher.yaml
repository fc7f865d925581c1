watches:
  - {name: ship, map: ship.map.yaml, order: key, workers: 16}
