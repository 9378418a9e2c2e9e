"""A fair rota from a PuLP model: six nurses share the nights of a week; weekends count double."""

import pulp

import metaround as mr

nurses, nights = ["ann", "bob", "cat", "dev", "eve", "fay"], range(7)
model = pulp.LpProblem("nights")
new = getattr(model, "add_variable", pulp.LpVariable)  # PuLP 4 makes variables through the model.
works = {(n, d): new(f"{n}_{d}", cat="Binary") for n in nurses for d in nights}
for d in nights:
    model += pulp.lpSum(works[n, d] for n in nurses) == 2
    model += works["ann", d] + works["bob", d] + works["cat", d] >= 1  # One must be senior.
    for n in nurses if d else ():
        model += works[n, d - 1] + works[n, d] <= 1  # Nobody works two nights running.
model += works["fay", 5] + works["fay", 6] == 0

duty = {n: {works[n, d].name: 2 if d >= 5 else 1 for d in nights} for n in nurses}
lottery = mr.fair(mr.Model.from_pulp(model), shares=duty, burden=True)
print(lottery)
print({nurse: round(burden, 3) for nurse, burden in lottery.chances.items()})

weeks = lottery.schedule(12)
print(weeks, "starting with", *weeks.chosen(0))
