map: show.map.yaml
tests:
  - name: NULL is an empty cell
    inputs:
      customer: [{id: 7, name: Sierra Cold Storage, country: null}]
    outputs:
      out1: {text: "id,name,country\n7,Sierra Cold Storage,\n"}
