"""A persistent map: reads requests on standard input until it is closed."""

import json
import struct
import sys
from decimal import ROUND_HALF_UP, Decimal

RATES = {"DE": Decimal("0.19"), "GB": Decimal("0.20")}


def transform(data: bytes) -> bytes:
    invoice = json.loads(data)
    net = Decimal(invoice["net"])
    vat = (net * RATES[invoice["country"]]).quantize(Decimal("0.01"), ROUND_HALF_UP)
    return json.dumps({**invoice, "vat": str(vat), "gross": str(net + vat)}).encode()


def main() -> None:
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    sys.stdout = sys.stderr  # a stray print must not end up among the replies
    while head := requests.read(8):
        number, length = struct.unpack(">ii", head)
        try:
            status, body = 0, transform(requests.read(length))
        except (ValueError, KeyError, TypeError, ArithmeticError) as error:
            status, body = 1, repr(error).encode()
        replies.write(struct.pack(">iii", number, status, len(body)) + body)
        replies.flush()


if __name__ == "__main__":
    main()
