<?xml version="1.0" encoding="UTF-8"?>
<order number="PO-0042">
  <buyer>Nordlicht Möbel &amp; Co</buyer>
  <line>
    <sku>PAL-80</sku>
    <quantity>3</quantity>
    <price>19.99</price>
  </line>
  <line>
    <sku>CRT-40</sku>
    <quantity>2</quantity>
    <price>249.55</price>
  </line>
</order>
