#!/bin/sh
# Prints "order,sku,quantity" for each PO1 segment of the X12 850 on standard input.
tr '~' '\n' | awk -F'*' '
  $1 == "BEG" { order = $4 }
  $1 == "PO1" { print order "," $8 "," $3 }
  $1 == "SE"  { complete = 1 }
  END { if (!complete) { print "the SE segment is missing" | "cat >&2"; exit 1 } }
'
