"""Draws the results of accuracy.py. Needs matplotlib."""

import argparse
import csv
import re
from pathlib import Path

from matplotlib.figure import Figure

COLUMNS = {"kl": "KL divergence from f32 (nats)", "perplexity": "Perplexity"}
CURVES = {"": "one chain", "_restart": "restart every 128"}


def draw(rows: list[dict[str, str]]) -> Figure:
    figure = Figure(figsize=(10, 6), layout="constrained")
    panels = figure.subplots(2, 2, sharex="col")
    for (left, right), (column, label) in zip(panels, COLUMNS.items(), strict=True):
        values = {row["point"]: float(row[column]) for row in rows}
        native = values.pop("native")
        for suffix, how in CURVES.items():
            found = [re.fullmatch(rf"(\d+)_bits{suffix}", point) for point in values]
            curve = sorted((int(each[1]), values.pop(each[0])) for each in found if each)
            left.plot([bits for bits, _ in curve], [value for _, value in curve], "o-", label=how)
        if "per_row" in values:
            left.axhline(values["per_row"], color="C2", linestyle="--", label="25 bits (B200)")
        right.bar_label(right.bar(list(values), list(values.values()), color="C2"), fmt="%.3g")
        right.margins(y=0.1)
        left.grid(alpha=0.3)
        for panel in (left, right):
            panel.set_ylabel(label)
            if column == "perplexity":
                panel.axhline(native, color="grey", linestyle=":", label="native f32")
    panels[0, 0].set_title("e4m3 per_row, by accumulator width (modelled)")
    panels[0, 1].set_title("By recipe, B200 accumulator (modelled)")
    panels[1, 0].set_xlabel("Fraction bits (an H100 has 13)")
    panels[1, 0].locator_params("x", integer=True)
    panels[1, 0].legend()
    panels[1, 1].tick_params("x", rotation=25)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path)
    parser.add_argument("picture", type=Path, help="such as picture.png")
    arguments = parser.parse_args()
    try:
        with arguments.results.open(newline="", encoding="utf-8-sig") as file:
            draw(list(csv.DictReader(file, restval=""))).savefig(arguments.picture, dpi=90)
    except KeyError as missing:
        parser.error(f"{arguments.results} lacks the row or column {missing}")
    except (OSError, ValueError) as cause:
        parser.error(str(cause))


if __name__ == "__main__":
    main()
