"""The findings and steps of an ACL kernel's configuration."""

from collections.abc import Iterator
from dataclasses import replace

from geomviz.core.result import Finding, Step
from geomviz.core.words import count, listed, number, size_text
from geomviz.features.window.access import AccessResult, Operand, sides_text, window_text


def explained(result: AccessResult, input_findings: tuple[Finding, ...]) -> AccessResult:
    findings = (
        *(finding for operand in result.operands for finding in _overruns(result, operand)),
        *_lost_work(result),
        *result.box_findings("elements that are never computed"),
        *_valid_region(result),
        *_right_padding(result),
        *_notes(result),
    )
    return replace(result, findings=findings + input_findings, steps=tuple(_steps(result)))


def _overruns(result: AccessResult, operand: Operand) -> Iterator[Finding]:
    """Accesses that still leave their padding once ACL has accepted the window."""
    if not (result.iterations and operand.access.width and operand.access.height):
        return
    buffer, lacking, does = operand.buffer, operand.lacks(result.window), f"{operand.verb}s"
    (across, down), (x, y) = operand.access.axes, result.window
    (x1, x2), (y1, y2) = across.bounds(x), down.bounds(y)
    rounding = "" if operand.access.scale_x == operand.access.scale_y == 1 else ", and truncates scaled steps"
    why = f"It lacks padding ({sides_text(lacking)}), but ACL counts opposite paddings as one pool{rounding}."
    for excess, which, where in (
        (buffer.byte_at(x2, y2 - 1) - buffer.total_bytes, "last", "past the end"),
        (-buffer.byte_at(x1, y1), "first", "before the start"),
    ):
        if excess > 0:
            text = f"The {which} iteration {does} {count(excess, 'byte')} {where}"
            yield Finding(f"{text} of the {operand.name} buffer. {why}", "fault")
    for excess, room, neighbour in (
        (lacking.right, buffer.padding.left, "next"),
        (lacking.left, buffer.padding.right, "previous"),
    ):
        if excess and buffer.padded_size[1] > 1:
            part = "data" if excess > room else "padding"
            text = f"The kernel {does} {count(excess, 'element')} beyond each {operand.name} row"
            text += f", into the {neighbour} row's {part}."
            yield Finding(text, "fault" if excess > room else "warning")


def _lost_work(result: AccessResult) -> Iterator[Finding]:
    original, coverage = result.original_window, result.coverage
    lost = f"{count(coverage.missed, 'output element is', 'output elements are')} never computed"
    if not all(span.positions for span in original):
        text = f"The window is empty ({window_text(original)}), so the kernel computes nothing."
        yield Finding(text, "fault")
    elif result.window != original:
        short = [(o.name, o.lacks(original)) for o in result.operands if not o.given.resizable]
        causes = [f"the {name} lacks padding ({sides_text(lack)})" for name, lack in short if any(lack)]
        if result.iterations:
            spans = zip("xy", original, result.window, strict=True)
            changes = [f"{axis} from {before} to {after}" for axis, before, after in spans if before != after]
            text = f"The window shrinks, {listed(changes)}: {lost}."
        else:
            text = f"The window shrinks to nothing ({window_text(result.window)}): no output is computed."
        yield Finding(text, "fault" if coverage.missed else "warning")
        yield Finding(f"It shrinks because {listed(causes)}. Configure kernels before allocating.", "warning")
    elif coverage.missed and result.settings.border_undefined:
        yield Finding(f"The border is undefined, so the window skips it: {lost}.")
    elif coverage.missed:
        yield Finding(f"The writes do not cover the output: {lost}.", "warning")


def _valid_region(result: AccessResult) -> Iterator[Finding]:
    x, y, width, height = result.valid_region.xywh
    if (least := min(width, height)) < 0:
        side = "width" if width == least else "height"
        text = f"The valid region's {side} is −{-least}, which ACL stores as 2^64 − {-least}."
        yield Finding(text, "warning")
    elif least and (min(x, y) < 0 or x + width > result.output.size[0] or y + height > result.output.size[1]):
        text = f"The valid region, {width}×{height} at {x}, {y}, reaches outside the output."
        yield Finding(text, "warning")


def _right_padding(result: AccessResult) -> Iterator[Finding]:
    """Why a small filter needs so many columns."""
    read, span, width = result.input.access, result.original_window[0], result.input.size[0]
    needed = result.input.needs(result.original_window).right
    skipped = result.border.right if result.settings.border_undefined else 0
    reach, rounding = result.border.right - skipped, span.end - (width - skipped)
    surplus = needed - reach - rounding
    if read.scale_x != 1 or min(rounding, surplus) < 0 or needed <= reach or not span.positions:
        return
    parts = {
        "for the filter": reach,
        f"because it loads {read.width} elements to use {read.width - surplus}": surplus,
        f"to round {span.end - span.start - rounding:,} up to whole steps of {span.step}": rounding,
    }
    reasons = listed([f"{amount} {reason}" for reason, amount in parts.items() if amount])
    subject = "Unshrunk, the input would need" if result.window_changed else "The input needs"
    yield Finding(f"{subject} {count(needed, 'column')} of padding on the right: {reasons}.")


def _notes(result: AccessResult) -> Iterator[Finding]:
    longer = [
        f"an {o.name} row takes {o.buffer.row_bytes:,} bytes, not {o.given.buffer.row_bytes:,}"
        for o in result.operands
        if o.buffer.row_bytes != o.given.buffer.row_bytes
    ]
    if longer:
        yield Finding(f"Padded, {', and '.join(longer)}: copy the image row by row.")
    if result.iterations and (asked := result.settings.iteration or 0) > result.iterations:
        yield Finding(f"There is no iteration {asked:,}, so the last one is shown.")


def _steps(result: AccessResult) -> Iterator[Step]:
    original = result.original_window
    steps = f"{window_text(original)}, in steps of {original[0].step}×{original[1].step}"
    yield Step("Given window" if result.settings.window else "Maximum window", steps)
    for operand in result.operands:
        for axis, name in enumerate("xy"):
            yield Step(f"{operand.verb.capitalize()}s along {name}", _reach_formula(result, operand, axis))
    outcome = f"shrinks to {window_text(result.window)}" if result.window_changed else "unchanged"
    yield Step("Window update", outcome)
    for operand in result.operands:
        yield Step(f"{operand.name.capitalize()} buffer", operand.buffer.formula())
    x, y, *size = result.valid_region.xywh
    yield Step("Valid region", f"{size_text(size)} at x {x}, y {y} of the output")


def _reach_formula(result: AccessResult, operand: Operand, axis: int) -> str:
    span, reach = result.original_window[axis], operand.access.axes[axis]
    low, high = reach.bounds(span)
    scale = "" if reach.scale == 1 else f" × {number(float(reach.scale), 7)}"
    moved = f"{scale} {'−' if reach.offset < 0 else '+'} {abs(reach.offset)}"
    before, after = operand.needs(result.original_window).along(axis)
    first, second = ("top", "bottom") if axis else ("left", "right")
    return (
        f"from {span.start}{moved} = {low} to {span.last}{moved} + {reach.size} = {high}; "
        f"the size is {operand.size[axis]}, so {first} {before} and {second} {after}"
    )
