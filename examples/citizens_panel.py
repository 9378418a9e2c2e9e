"""A citizens' panel from two CSV files, with chances as equal as the quotas allow."""

from pathlib import Path

import metaround as mr

here = Path(__file__).parent
panel = mr.read(here / "panel_people.csv", quotas=here / "panel_quotas.csv", size=6)
lottery = mr.fair(panel, "leximin")
print(lottery)
print("Publish this first:", lottery.sha256)

print("The panel:", *panel.chosen(lottery.draw("tonight's winning numbers: 4 8 15 16 23 42")))
print("Or, for a draw from a drum:", lottery.tickets(1000))
