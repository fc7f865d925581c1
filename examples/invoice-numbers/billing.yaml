# Functions for all the maps that write invoices.
functions:
  invoiceNumber(): |
    "INV-" + padLeft(next("invoice"), 6, "0")
  vat(net, country): |
    let rate = {DE: 0.19, GB: 0.20}[country] ?? FAIL("no VAT rate for " + country);
    round(net * rate, 2)
