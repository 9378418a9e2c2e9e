"""CP-SAT in a process of its own, since OR-Tools and highspy each bring a HiGHS, and they clash.

It reads lines of JSON: first the model, and then a question a line. `_cp_sat.py` writes them.
"""

import json
import sys
import time


def serve() -> None:
    from ortools.sat.python import cp_model

    model, solver = cp_model.CpModel(), cp_model.CpSolver()
    bounds, rows = json.loads(sys.stdin.readline())
    variables = [model.new_int_var(lower, upper, "") for lower, upper in bounds]
    for columns, entries, lower, upper in rows:
        row = cp_model.LinearExpr.weighted_sum([variables[j] for j in columns], entries)
        model.add_linear_constraint(row, lower, upper)
    solver.parameters.num_workers = 1
    solver.parameters.linearization_level = 2  # Otherwise its LP leaves out the rows of a cover.
    # These three would be repeated at every call, and cost more than they save on most models.
    solver.parameters.cp_model_presolve = False
    solver.parameters.cp_model_probing_level = 0
    solver.parameters.symmetry_level = 0
    print("ready", flush=True)

    for line in sys.stdin:
        costs, hint, gap, seconds = json.loads(line)
        model.minimize(cp_model.LinearExpr.weighted_sum(variables, costs))
        model.clear_hints()
        model.proto.solution_hint.vars.extend(range(len(hint)))
        model.proto.solution_hint.values.extend(hint)
        solver.parameters.absolute_gap_limit = gap
        solver.parameters.max_time_in_seconds = seconds
        start = time.process_time()
        solved = solver.solve(model) == cp_model.OPTIMAL
        spent = time.process_time() - start
        solution = list(solver.response_proto.solution) if solved else None
        print(json.dumps([solution, spent]), flush=True)


if __name__ == "__main__":
    serve()
