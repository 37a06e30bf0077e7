"""A table with an answer of every kind that the review page must tell apart."""

import json

MARKUP = "</script><img src=x onerror=alert(1)><!--"
FORMULA = '=HYPERLINK("x"),=1+1;@SUM(A1)'
FAMILY = "👨\u200d👩\u200d👧"
POLICY = (
    "# Returns\n\nWe accept returns within 30 days. Refunds go to the original card.\n\n"
    + "".join(f"Branch {n} opens at nine and has a small car park.\n\n" for n in range(40))
    + "# Shipping\n\nOrders ship free from Leeds."
)
SHOP = [
    {"name": "refunds.md", "text": "Refunds go to the card."},
    {"name": "shipping.md", "text": "Orders ship free."},
]
PRICES = "Plan,Price,Seats\nStarter,10,1\nTeam,25,5\n"
ORDER = json.dumps(
    {"order": "A17", "note": 'Café "Luna"\nring twice', "items": [{"name": "Kettle", "price": 49}]}
)
LONG = "".join(f"Clause {n} is about nothing much at all.\n\n" for n in range(1600, 2000)).replace(
    "Clause 1800 is about nothing much at all.", "Zebras graze in the yard."
)
STOCK = "Item,Count\n" + "".join(f"Part {n},{n + 7000}\n" for n in range(1200, 2100))

_ROWS = {
    "good": (POLICY, "Refunds go to the original card."),
    "mixed": (POLICY, "We accept returns within 60 days. Orders ship free from Leeds."),
    "table": ({"name": "prices.csv", "text": PRICES}, "The Team plan has the price 25."),
    "record": (ORDER, "The note is Café Luna."),
    "long": (LONG, "Zebras graze in the yard."),
    "stock": ({"name": "stock.csv", "text": STOCK}, "Item Part 1900 has the count 8900."),
    "wrong": (SHOP, "Refunds go to the card [2]."),
    "unknown": (SHOP, "Refunds go to the card [9]."),
    "empty": ("", "Orders ship free."),
    "code": (SHOP, "Orders ship free.\n\n```python\nprint(1)\nprint(2)\n```"),
    "error": (SHOP, " "),
    "reasoned": (SHOP, "<think>Zebras graze.</think>Orders ship free. Refunds go to the moon."),
    "hebrew": (
        f"{FAMILY} 😀 החנות סגורה בשבת. המשלוח עולה 30 שקל.",
        f"{FAMILY} המשלוח עולה 60 שקל.",
    ),
    MARKUP: (
        f"Tea is hot {MARKUP} \u202e. {FORMULA}",
        f"- Tea is cold {MARKUP} \u202e.\n\n{FORMULA}",
    ),
}
ROWS = [
    {"id": id, "source": source, "text": text, "prompt": f"v{place % 2}", MARKUP: FORMULA[place:]}
    for place, (id, (source, text)) in enumerate(_ROWS.items())
]
ROWS[1] |= {"question": "Can I return it?", "split": "dev", "trace": 2**63 + 1}
