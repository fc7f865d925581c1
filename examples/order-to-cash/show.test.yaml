map: show.map.yaml
tests:
  - name: each row is a line
    inputs:
      row: [{partner: HARBOUR, id: PO-0043, cents: 8700, invoice: INV-000042}]
    outputs:
      line: {text: "partner,id,cents,invoice\nHARBOUR,PO-0043,8700,INV-000042\n"}
