"""Retells one of Rumur's counterexamples: a line for each rule that fired, with the changes that matter."""
import re

STEP = re.compile(r'^(?:Rule|Startstate) "(.+?)"(.*) fired\.\n((?:.+\n)*?)-{5,}$', re.MULTILINE)
PLACES = {"0": "on node 0", "1": "on node 1", "2": "pending", "3": "gone"}


def effects(before: dict[str, str], after: dict[str, str], thread: str) -> list[str]:
    def changed(pattern: str) -> list[tuple[str, str]]:
        return [(found[1], value) for name, value in after.items()
                if value != before.get(name) and (found := re.fullmatch(pattern, name))]

    told = [f"pod {pod} is {PLACES[where]}" for pod, where in changed(r"now\.at\[(\d)]")]
    told += [f"node {node} is {'open' if is_open == 'true' else 'closed'}"
             for node, is_open in changed(r"now\.open\[(\d)]")]
    told += [f"pod {pod} is {name}" for pod, name in changed(r"now\.class\[(\d)]")]
    me = f"threads[{thread}]"
    for name, place in changed(r"queue\.classes\[(\w+)]\.place"):
        if place == "with_worker":
            told.append(f"takes pod {after[f'{me}.pod']}, of class {name}")
        elif place == "parked":
            told.append(f"class {name} is parked")
    for _, step in changed(rf"({re.escape(me)})\.step"):
        if step == "committing":
            evicting = ", to evict pod 2" if after[f"{me}.choice.evicts"] == "true" else ""
            told.append(f"chooses node {after[f'{me}.choice.node']}{evicting}")
        elif step in ("parking", "drowsy"):
            told.append("no node fits" if step == "parking" else "finds none")
    return told


def story(output: str) -> list[str]:
    """The first line is the start, and the last is the invariant that fails. Empty if none does."""
    failed = re.search(r'invariant "(.+)" failed', output)
    if not failed:
        return []
    lines: list[str] = []
    state: dict[str, str] = {}
    for rule, parameters, assignments in STEP.findall(output):
        before, state = state, state | dict(re.findall(r"(?m)^(\S+):(\S+)$", assignments))
        if not lines:
            crowded = "crowded: true" in parameters
            cluster = "pod 2 is on node 0, and node 1 is closed" if crowded else "and both nodes are free"
            lines.append(f"Pod 0 is {state['now.class[0]']}, pod 1 is {state['now.class[1]']}, {cluster}.")
            continue
        thread = "".join(re.findall(r"\b[tw]: (\d)", parameters)) or ("2" if rule == "make keys" else "")
        who = {"": "writer" if "wakes" in parameters else "anyone", "2": "reader"}.get(thread, f"worker {thread}")
        told = effects(before, state, thread) or [f"pod {pod}" for pod in re.findall(r"\bp: (\d)", parameters)]
        lines.append(f"{len(lines):2}. {who:8}  {rule}" + (f": {'; '.join(told)}" if told else ""))
    return [*lines, f"{failed[1]} fails."]
