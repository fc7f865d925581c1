map: accept.map.yaml
tests:
  - name: a resent order is dropped, and another partner's is not
    inputs:
      order:
        - value: {partner: harbour, id: PO-7}
        - value: {partner: harbour, id: PO-7}
        - value: {partner: nordlicht, id: PO-7}
    outputs:
      accepted:
        - value: {partner: harbour}
        - value: {partner: nordlicht}

  - name: an order that came on an earlier day
    state: {seen: [[harbour, PO-7]]}
    inputs:
      order:
        - value: {partner: harbour, id: PO-7}
    outputs:
      accepted: []

  - name: an order without a number
    inputs:
      order:
        - value: {partner: harbour}
    fails: found nil
