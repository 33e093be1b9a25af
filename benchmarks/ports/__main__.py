"""python -m benchmarks.ports SET [--saved] [--only TEXT]. The right ports that resize with torch need it."""

import argparse
import time
from importlib import import_module
from importlib.util import find_spec

from benchmarks.ports.judging import judge

SETS = {
    "development": ("development", "SLIPS"),
    "held-out": ("held_out", "SLIPS"),
    "right": ("right", "PORTS"),
}


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.ports", description=__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("--saved", action="store_true", help="check saved outputs, as from a phone")
    parser.add_argument("--only", nargs="*", default=[""], help="the ports whose name holds one of these")
    parser.add_argument("--limit", type=int, default=200, help="the most sizes for each port")
    arguments = parser.parse_args()
    module, name = SETS[arguments.set]
    ports = getattr(import_module(f"benchmarks.ports.{module}"), name)
    ports = [port for port in ports if any(text in port[0] for text in arguments.only)]
    ports = [port for port in ports if ": torch, " not in port[0] or find_spec("torch")]
    if any(": torch, " in port[0] for port in ports):
        import_module("torch")  # now, and not within the time limit of a call
    failed = named = 0
    for name, port, step in ports:
        start = time.process_time()
        result = judge(port, arguments.saved, arguments.limit)
        steps = [difference.step for difference in result.differences]
        is_right = steps[:1] == [step] if step else result.passed
        failed, named = failed + (not result.passed), named + (steps[:1] == [step])
        took = f"{result.sizes_tried} sizes, {time.process_time() - start:.1f} s of CPU"
        print(
            f"{'ok  ' if is_right else 'MISS'} {name} ({took}) {steps}\n       {result.findings[0].text}",
            flush=True,
        )
    print(f"{failed} of {len(ports)} fail, and {named} are named first.")


main()
