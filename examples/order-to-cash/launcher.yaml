watches:
  - {name: intake, map: intake.map.yaml}
  - {name: billing, map: billing.map.yaml}
  - {name: book, map: book.map.yaml}
  # For a total at the end of each day, write: schedule: "0 18 * * *", zone: America/New_York
  - {name: totals, map: totals.map.yaml, schedule: "@every 5s"}
