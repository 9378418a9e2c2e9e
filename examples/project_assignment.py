"""Projects for students from a PrefLib file, by a lottery that does best by the worst off."""

from pathlib import Path

import metaround as mr

# A first choice is worth 3 here, a second 2, a third 1, and no project 0.
projects = mr.read(Path(__file__).with_name("projects.soi"))
lottery = mr.fair(projects, shares="people")
print(lottery)
print({student: round(worth, 3) for student, worth in lottery.chances.items()})

for student, project in projects.chosen(lottery.draw("any text that nobody could foresee")):
    print(student, "gets", project)
