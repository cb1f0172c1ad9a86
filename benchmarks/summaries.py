"""Measure the checker of summaries: `python -m benchmarks.summaries [--show] [FOLDER]`.

Each NAME.json in FOLDER has `log` (a path from there), `lang`, `schema`, `summary` (a model's
answer, all of it honest) and `falsehoods`: a list of `kind` and `statement`. `--show` prints each
mistake. The default folder is a small one that was written with the checker in view.
"""

import argparse
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import narrator
from narrator._verify.claims import check_claims
from narrator._verify.record import Happenings

SAMPLES = Path(__file__).parent / "summary_cases"
HONEST = "honest"


class Judged(NamedTuple):
    case: str
    lang: str
    kind: str  # of falsehood, or `HONEST`
    claim: narrator.Claim

    @property
    def is_flagged(self) -> bool:
        return self.claim.verdict is not narrator.Verdict.MATCHED


def judge(folder: Path) -> Iterator[Judged]:
    for path in sorted(folder.glob("*.json")):
        case = json.loads(path.read_text("utf-8"))
        session = narrator.load(str(folder / case["log"]))
        report = narrator.prepare(session, lang=case["lang"], schema=case["schema"])
        record, schema = Happenings(report.trace.value), report.schema.value
        # The report takes the duration from the facts, whatever the model wrote.
        honest = {key: value for key, value in case["summary"].items() if key != "duration"}
        for claim in check_claims(honest, schema, record):
            yield Judged(path.stem, case["lang"], HONEST, claim)
        planted = {"outcomes": [falsehood["statement"] for falsehood in case["falsehoods"]]}
        claims = check_claims(planted, schema, record)
        for falsehood, claim in zip(case["falsehoods"], claims, strict=True):
            yield Judged(path.stem, case["lang"], falsehood["kind"], claim)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=SAMPLES)
    parser.add_argument("--show", action="store_true")
    options = parser.parse_args()
    totals, flagged, cases = Counter[str](), Counter[str](), set()
    for judged in judge(options.folder):
        case, lang, kind, claim = judged
        group = "honest statements flagged" if kind == HONEST else "falsehoods caught"
        rows = [group, f"{group}, in {lang}", *([] if kind == HONEST else [f"{group}: {kind}"])]
        totals.update(rows)
        flagged.update(rows if judged.is_flagged else ())
        cases.add(case)
        if options.show and judged.is_flagged == (kind == HONEST):
            why = [*claim.unsupported, *(f"#{ref}" for ref in claim.against)]
            print(case, kind, claim.path[0], claim.verdict, *why, "|", claim.text)
    print(f"{len(cases)} summaries")
    for row, total in sorted(totals.items()):
        print(f"{row:<40}{flagged[row]:>4} of {total:<5}{flagged[row] / total:6.1%}")


if __name__ == "__main__":
    main()
