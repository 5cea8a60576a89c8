"""Small pieces of code with one known problem each, for tests of the engine."""

CLEAN = "def add(left, right):\n    return left + right\n"


def swallowing(name="load", call="read()"):
    """`empty-catch` on line 4."""
    return f"def {name}():\n    try:\n        {call}\n    except Exception:\n        pass\n"


def long_function(lines, name="build"):
    steps = "".join(f"    step_{number}()\n" for number in range(lines - 1))
    return f"def {name}():\n{steps}"


def tally(name="tally"):
    """`repeated-logic`, once there are three copies."""
    return f"""\
def {name}(orders, rates):
    total = 0
    for order in orders:
        if order.currency in rates and order.amount > rates.floor:
            total += order.amount * rates.lookup(order.currency, order.placed_at)
        else:
            total -= order.refund(rates.default, order.placed_at, order.customer)
    return round(total, rates.precision)
"""


SKILL = "---\nname: notes\ndescription: Takes notes.\n---\n\nSee [the guide](./guide.md).\n"
SKILL_TREE = {".claude/skills/notes/SKILL.md": SKILL, ".claude/skills/notes/guide.md": "# Guide\n"}
