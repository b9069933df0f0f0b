#!/usr/bin/env python3
"""A small register allocator that speaks the protocol of docs/own-allocator.md.

    regproof fuzz --allocator corpus/examples/allocator.py

A value that leaves its block keeps a register for the whole program. The others share what is left.
"""
import re
import sys

FEATURES = """only tuple,constant,repeated-operand,dead-result,late-kill,early-clobber,tie
only copy,parallel-copy,create,split,extract,insert,phi,phi-cycle,constant-phi,shared-phi-input
only uniform-if,uniform-loop,uniform-break,uniform-continue,uniform-graph,irreducible-loop
only critical-edge
on no-limit,roomy-limit"""
ACCESS = re.compile(r"%(\d+)(?::\w+)?(?:\{[^}]*\})?")


class Refusal(Exception):
    pass


def allocate(text):
    header, *blocks = re.split(r"\n(?=bb\d)", text)
    if re.search(r"fixed=|avoid=|exec|\[|:lv|:[sv]\d+b", text):
        raise Refusal("unsupported feature")
    # Every target has this many.
    limit = {"v": 256, "s": 94} | {f: int(n) for f, n in re.findall(r"([sv])gprs=(\d+)", header)}
    types = {v: (t[0], int(t[1:])) for v, t in re.findall(r"%(\d+):([sv]\d+)", text)}
    types |= {v: ("s", 1) for v in re.findall(r"%(\d+):bool", text)}
    home, busy, used = {}, set(), {"v": 0, "s": 0}

    def registers(value, first):
        file, size = types[value]
        return {(file, first + i) for i in range(size)}

    def take(value):
        file, size = types[value]
        step = 4 if file == "s" and size >= 3 else min(size, 2)
        for first in range(0, limit[file] - size + 1, step):
            if not registers(value, first) & busy:
                busy.update(registers(value, first))
                home[value], used[file] = first, max(used[file], first + size)
                return
        raise Refusal("out of registers")

    def place(access):
        (file, size), first = types[access[1]], home[access[1]]
        return f"{file}{first}" if size == 1 else f"{file}[{first}:{first + size - 1}]"

    def values(code):
        return [access[1] for access in ACCESS.finditer(code)]

    seen, shared = set(), set(values(" ".join(re.findall(r".* = phi .*", text))))
    for block in blocks:
        shared |= seen & set(values(block))
        seen |= set(values(block))
    for value in sorted(shared):
        take(value)

    output = []
    for block in blocks:
        lines = block.splitlines()
        last_use = {value: i for i, line in enumerate(lines) for value in values(line)}
        for i, line in enumerate(lines):
            for value in values(line):
                if value not in home:
                    take(value)
            placed = ACCESS.sub(place, line)
            # A tied result starts as a copy of its operand, which is then read from there.
            for tie in re.finditer(r"%(\d+):\w+\{[^}]*tied=(\d+)[^}]*\}", line):
                head, operands = re.match(r"(.* = \S+ )(.*)", placed).groups()
                operands, index = operands.split(", "), int(tie[2])
                result = place(tie)
                output.append(f"  {result} = copy {operands[index]}")
                operands[index] = result
                placed = head + ", ".join(operands)
            output.append(placed)
            for value in set(values(line)) - shared:
                if last_use[value] == i:
                    busy.difference_update(registers(value, home[value]))
    return "\n".join([header, "stage assigned", f"uses vgprs={used['v']} sgprs={used['s']}", *output])


print(FEATURES)
program = ""
for received in sys.stdin:
    if received != "end\n":
        program += received
        continue
    try:
        print(allocate(program))
    except Refusal as reason:
        print("refuse", reason)
    print("end", flush=True)
    program = ""
