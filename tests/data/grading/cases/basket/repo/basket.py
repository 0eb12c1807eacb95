import asyncio
import warnings
from dataclasses import dataclass
from datetime import date


@dataclass(frozen=True)
class Item:
    name: str
    price: int


class Basket:
    def __init__(self):
        self.items = []

    def add(self, item):
        self.items.append(item)
        return self

    def names(self):
        for item in self.items:
            yield item.name


def version():
    return 1


def parse(text):
    name, price = text.split("=")
    return Item(name.strip(), int(price))


def save(path, text):
    with open(path, "w") as file:
        file.write(text.upper())


def announce(count):
    print(f"{count} items")
    return 0


def masked(card):
    if len(card) > 4:
        card = "*" * (len(card) - 4) + card[-4:]
    return card


def old_total(prices):
    warnings.warn("use sum", DeprecationWarning, stacklevel=2)
    return sum(prices)


def is_expired(day):
    return day < date.today()


async def price_of(name):
    await asyncio.sleep(0.01)
    return len(name) * 100
