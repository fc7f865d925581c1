map: segments.map.yaml
tests:
  - name: a message for each order line
    inputs:
      in1:
        - value: ST*850*1~BEG*00*SA*PO-7~PO1*1*3*EA*19.99**VP*PAL-80~PO1*2*2*EA*5**VP*CRT-40~SE*5*1~
    outputs:
      out1:
        - value: PO-7,PAL-80,3
        - value: PO-7,CRT-40,2

  - name: an interchange that is cut off
    inputs:
      in1:
        - value: ST*850*2~BEG*00*SA*PO-8~
    fails: the SE segment is missing
