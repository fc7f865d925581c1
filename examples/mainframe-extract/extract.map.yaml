# Sends the postings of an EBCDIC extract to a topic, if they add up to its trailer's total.
resources: {brokers: "localhost:9092"}
inputs:
  - name: r
    file: extract.dat
    format: fixed
    copybook: extract.cpy
    encoding: ibm037
    choose: {DETAIL-REC: KIND == "D", TRAILER-REC: KIND == "T"}
    totals: {amount: 'r.value.detail_rec?.amount ?? 0'}
    check: file.last.trailer_rec.total == file.totals.amount
outputs:
  - name: posting
    kafka: -SRV %brokers% -TP postings -TID extract
    format: json
    when: r.value.detail_rec != nil
    rule: '{account: r.value.detail_rec.account, amount: r.value.detail_rec.amount}'
