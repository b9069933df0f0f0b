#!/usr/bin/env python3
"""Programs of a given shape and about a given size, as .rp text: shapes.py SHAPE INSTRUCTIONS."""

import random
import sys


class Program:
    def __init__(self, limit=""):
        self.lines = ["regproof 1", "target gfx10.3 wave64", limit]
        self.values = 0
        self.size = 0
        self.random = random.Random(1)

    def block(self, label, *successors, logical=None):
        edges = ", ".join(f"bb{successor}" for successor in successors)
        lanes = "" if logical is None else " logical " + logical
        self.lines.append(f"bb{label}{' -> ' + edges if edges else ''}{lanes}:")

    def do(self, text):
        self.lines.append(text)
        self.size += 1

    def fresh(self):
        self.values += 1
        return f"%{self.values}"

    def define(self, kind, text, value=None):
        value = value or self.fresh()
        self.do(f"{value}:{kind} = {text}")
        return value

    def branch(self):
        self.do(f"branch {self.define('bool{fixed=scc}', 's_cmp')}{{fixed=scc}}")

    def churn(self, live):
        """Replaces one of the live values with one made from it and another."""
        at = self.random.randrange(len(live))
        live[at] = self.define("v1", f"v_add {live[at]}, {self.random.choice(live)}")

    def finish(self, live):
        for value in live:
            self.do(f"store {value}")
        self.do("exit")
        return "\n".join(self.lines) + "\n"


def straight_line(size):
    program = Program()
    program.block(0)
    live = [program.define("v1", "load") for _ in range(40)]
    while program.size < size:
        for _ in range(6):
            program.churn(live)
        vector = program.define("v2", "create " + ", ".join(program.random.sample(live, 2)))
        program.do(f"store {vector}")
    return program.finish(live)


def many_blocks(size):
    """Uniform and divergent ifs in turn, with values that live through all of them."""
    program = Program()
    program.block(0, 1)
    live = [program.define("v1", "load") for _ in range(40)]
    program.do("jump")
    at = 1
    phi = None
    while True:
        last = program.size >= size
        divergent = at % 2 == 0
        if last:
            program.block(at)
        elif divergent:
            program.block(at, at + 1, at + 2, logical=f"bb{at + 1}, bb{at + 3}")
        else:
            program.block(at, at + 1, at + 2)
        if phi:
            live[0] = program.define("v1", phi)
            if saved:
                program.do(f"exec = copy {saved}")
                program.do("lanes_begin")
        if last:
            return program.finish(live)
        saved = None
        if divergent:
            condition = program.define("s2", f"v_cmp {live[0]}")
            program.do("lanes_end")
            saved = program.fresh()
            program.do(f"{saved}:s2, {program.fresh()}:bool{{fixed=scc}}, exec = "
                       f"mask_save {condition}, exec")
            program.do("branch exec")
            program.block(at + 1, at + 2, logical=f"bb{at + 5}")
            then = program.define("v1", f"v_add {live[0]}, {live[1]}")
            program.do("jump")
            program.block(at + 2, at + 3, at + 4, logical="none")
            program.do(f"exec, {program.fresh()}:bool{{fixed=scc}} = mask_andn2 {saved}, exec")
            program.do("branch exec")
            program.block(at + 3, at + 4, logical=f"bb{at + 5}")
            program.do("jump")
            program.block(at + 4, at + 5, logical="none")
            program.do("jump")
            phi = f"phi bb{at + 1}: {then}, bb{at + 3}: {live[0]}"
            at += 5
        else:
            program.branch()
            program.block(at + 1, at + 3)
            then = program.define("v1", f"v_add {live[0]}, {live[1]}")
            program.do("jump")
            program.block(at + 2, at + 3)
            program.do("jump")
            phi = f"phi bb{at + 1}: {then}, bb{at + 2}: {live[0]}"
            at += 3


def loop_nest(size):
    """One nest, as deep as the size allows, with a value carried through every level."""
    depth = size // 6
    program = Program()
    program.block(0, 1)
    live = [program.define("v1", "load") for _ in range(20)]
    program.do("jump")
    carried = [program.fresh() for _ in range(depth)]
    for level in range(depth):
        program.block(level + 1, level + 2)
        phi = program.define(
            "v1", f"phi bb{level}: {live[0]}, bb{2 * depth - level}: {carried[level]}")
        live[0] = program.define("v1", f"v_add {phi}, {program.random.choice(live[1:])}")
        program.do("jump")
    for level in reversed(range(depth)):
        program.block(2 * depth - level, level + 1, 2 * depth - level + 1)
        live[0] = program.define("v1", f"v_mul {live[0]}, {live[1]}", carried[level])
        program.branch()
    program.block(2 * depth + 1)
    return program.finish(live)


def wide_phis(size):
    """A switch whose every case ends in one block with four phis."""
    cases = size // 4
    program = Program()
    program.block(0, 1)
    live = [program.define("v1", "load") for _ in range(8)]
    program.do("jump")
    sources = []
    for case in range(1, cases + 1):
        program.block(case, *sorted({case + 1, cases + 1}))
        sources.append([program.define("v1", f"v_add {live[0]}, {live[k]}") for k in (1, 2)] +
                       program.random.sample(live, 2))
        if case < cases:
            program.branch()
        else:
            program.do("jump")
    program.block(cases + 1)
    phis = [
        program.define(
            "v1", "phi " + ", ".join(f"bb{case}: {row[k]}" for case, row in enumerate(sources, 1)))
        for k in range(4)
    ]
    return program.finish(live + phis)


def full_file(size, held=252):
    """All 256 VGPRs are taken whenever a vector is loaded, and the holes for it are scattered."""
    program = Program("limit vgprs=256")
    program.block(0)
    live = [program.define("v1", "load") for _ in range(held + 4)]
    while program.size < size:
        program.random.shuffle(live)
        program.do("store " + ", ".join(live.pop() for _ in range(4)))
        vector = program.define("v4", "load")
        live += [program.define("v1", f"v_cvt {vector}[{4 * k}:{4 * k + 4}]") for k in range(4)]
        for _ in range(14):
            at = program.random.randrange(len(live))
            live[at] = program.define("v1", f"v_not {live[at]}")
    return program.finish(live)


def spilling(size):
    return full_file(size, held=300)


SHAPES = {
    "straight-line": straight_line,
    "many-blocks": many_blocks,
    "loop-nest": loop_nest,
    "wide-phis": wide_phis,
    "full-file": full_file,
    "spilling": spilling,
}

if __name__ == "__main__":
    sys.stdout.write(SHAPES[sys.argv[1]](int(sys.argv[2])))
