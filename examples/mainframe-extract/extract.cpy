       01  DETAIL-REC.
           05  KIND      PIC X.
           05  ACCOUNT   PIC X(8).
           05  AMOUNT    PIC S9(7)V99 COMP-3.
       01  TRAILER-REC.
           05  KIND      PIC X.
           05  TOTAL     PIC S9(11)V99 COMP-3.
