map: invoices.map.yaml
tests:
  - name: every cell is quoted, and lines end in CRLF
    inputs:
      invoice:
        - value: {id: 1001, customer: Harbour Freight Lines, total: 60.27}
    outputs:
      out1:
        text: "\"id\",\"customer\",\"total\"\r\n\"1001\",\"Harbour Freight Lines\",\"60.27\"\r\n"
