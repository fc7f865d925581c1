# Adds up the sales since the last total. A day without sales has a total too.
resources: {brokers: "localhost:9092"}

inputs:
  - name: sales
    kafka: -SRV %brokers% -TP sales -GID totals -ETP sales-failed
    format: json
    fetch: integral

outputs:
  - name: total
    kafka: -SRV %brokers% -TP day-totals -TID totals
    format: json
    rule: '{day: trigger.time.Format("2006-01-02"), sales: len(sales), amount: sum(sales, .value.amount)}'
