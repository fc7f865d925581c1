       01  SALE.
           05  NUM             PIC 9(9).
           05  CUSTOMER        PIC X(30).
           05  PLACED          PIC X(8).
           05  BALANCE         PIC S9(9)V99 COMP-3.
           05  POINTS          PIC S9(9) COMP.
           05  DISCOUNT        PIC S9(5)V99.
           05  ITEMS OCCURS 5 TIMES.
               10  SKU         PIC X(12).
               10  QTY         PIC S9(4) COMP.
               10  PRICE       PIC S9(7)V99 COMP-3.
           05  FILLER          PIC X.
