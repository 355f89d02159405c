"""Draws the pictures of this folder's README."""

import argparse
import csv
import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

Row = dict[str, str]

# What SemiAnalysis's kernels issue for each of their formats: the kind, and the type of A and B.
FORMATS = {
    "BF16": ("f16", "bf16"),
    "E4M3": ("f8f6f4", "e4m3"),
    "F4": ("f8f6f4", "e2m1"),
    "S8": ("i8", "s8"),
    "MXF8": ("mxf8f6f4", "e4m3"),
    "MXF4": ("mxf8f6f4", "e2m1"),
}
# The model's name for a quantity, and the column that holds its measurement.
QUANTITIES = {"interval": "CyclesPerMMA", "latency": "MedianCycles"}
WIDTH = "datapath.fraction_bits"
PARTS = ("tensor_cores", "power", "dram", "filling", "epilogue", "launch", "quantising")
LABELS = {"tensor_cores": "tensor cores", "power": "power limit (inferred)", "dram": "DRAM"}


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def modelled_cycles(program: str, row: Row, quantity: str) -> float:
    kind, a_type = FORMATS[row["Format"]]
    a_from = {"SS": "smem", "TS": "tmem"}[row["ABLayout"]]
    command = [program, "timing", "--json", "--kind", kind, "--a-type", a_type, "--a-from", a_from]
    command += ["--m", row["M"], "--n", row["N"], "--cta-group", row["CTAGroup"]]
    return float(json.loads(subprocess.check_output(command))[quantity])


def draw_cycles(rows: list[Row], program: str) -> Figure:
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    figure.suptitle("One tcgen05.mma: the model against the B200 measurements it was fitted to")
    for panel, (quantity, column) in zip(figure.subplots(1, 2), QUANTITIES.items(), strict=True):
        points = [
            (row["CTAGroup"], float(row[column]), modelled_cycles(program, row, quantity))
            for row in rows
            if row.get(column)
        ]
        if not points:
            raise ValueError(f"no table has the column {column}")
        errors = [abs(modelled / measured - 1) for _, measured, modelled in points]
        mean = sum(errors) / len(errors)
        title = f"{quantity}, {len(errors)} points: mean error {mean:.1%}, worst {max(errors):.1%}"
        print(title)
        for group, label, marker in (("1", "one SM", "+"), ("2", "a pair of SMs", "x")):
            own = [point for point in points if point[0] == group]
            panel.plot([p[1] for p in own], [p[2] for p in own], marker, label=label)
        lowest = points[0][1]
        panel.axline((lowest, lowest), slope=1, color="grey", linewidth=0.7, label="equal")
        panel.set(title=title, xlabel="Measured cycles (SemiAnalysis)", ylabel="Modelled cycles")
        panel.grid(alpha=0.3)
        panel.legend()
    return figure


def draw_error(rows: list[Row]) -> Figure:
    rows = [row for row in rows if row["relative_error"]]
    if not rows:
        raise ValueError("no row has an error")
    depth = max(int(row["k"]) for row in rows)
    rows = [row for row in rows if int(row["k"]) == depth]
    operations = list(dict.fromkeys(row["operation"] for row in rows))
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    figure.suptitle(f"Error against fp64 at K = {depth} (modelled; other widths are not Blackwell)")
    panels = figure.subplots(1, len(operations), sharey=True, squeeze=False)[0]
    for panel, operation in zip(panels, operations, strict=True):
        curves: dict[str, dict[int, Row]] = defaultdict(dict)
        for row in rows:
            if row["operation"] == operation:
                curves[row.get("restart_k", "0")].setdefault(int(row[WIDTH]), row)
        for index, (restart, curve) in enumerate(curves.items()):
            how = "one chain" if restart == "0" else f"restart every {restart}"
            for column, style, what in (
                ("relative_error", "o-", "accumulation alone"),
                ("total_relative_error", ":", "with the operands' rounding"),
            ):
                widths = [width for width in sorted(curve) if curve[width][column]]
                errors = [float(curve[width][column]) for width in widths]
                panel.semilogy(widths, errors, style, color=f"C{index}", label=f"{how}: {what}")
            for width, row in curve.items():
                if index == 0 and row["arithmetic"] == "sm_100 tcgen05":
                    panel.axvline(width, color="grey", linewidth=1)
                    panel.text(width, 0.95, " B200", transform=panel.get_xaxis_transform())
            panel.set_xticks(sorted(curve))
        panel.set(title=operation, xlabel="Fraction bits that the accumulator's adder keeps")
        panel.grid(alpha=0.3)
    panels[0].set_ylabel("Mean error over mean magnitude")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def forecast_rows(program: str, table: Path) -> list[Row]:
    """Sweeps a table of measurements on the preset that its file is named after."""
    with tempfile.TemporaryDirectory() as folder:
        sweep, results = Path(folder, "sweep.json"), Path(folder, "results.csv")
        sweep.write_text(json.dumps({"version": 2, "vary": {"preset": table.stem}}))
        command = [program, "sweep", str(sweep), "--workloads", str(table), "--out", str(results)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise ValueError(done.stderr)
        return read_rows(results)


def draw_forecast(tables: list[Path], program: str) -> Figure:
    figure = Figure(figsize=(10, 5), layout="constrained")
    figure.suptitle("Whole GEMMs that were not fitted. Types of 8 bits or fewer include quantising")
    for panel, table in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        rows = forecast_rows(program, table)
        points: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for given, row in zip(read_rows(table), rows, strict=True):
            points[given["operation"]].append(
                (float(given["time_us"]), 1e6 * float(row["seconds"]))
            )
        for operation, pairs in points.items():
            error = sum(abs(forecast / time - 1) for time, forecast in pairs) / len(pairs)
            label = f"{operation}: mean error {error:.0%}"
            print(table.stem, label)
            panel.loglog(*zip(*pairs, strict=True), ".", markersize=4, alpha=0.6, label=label)
        panel.axline((10, 10), (100, 100), color="grey", linewidth=0.7, label="equal")
        panel.set(title=rows[0]["timing"], xlabel="Measured by NVIDIA (us)", ylabel="Forecast (us)")
        panel.xaxis.set_major_formatter(ScalarFormatter())
        panel.yaxis.set_major_formatter(ScalarFormatter())
        panel.grid(alpha=0.3)
        panel.legend(markerscale=2)
    return figure


def draw_layer(tables: list[Path]) -> Figure:
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle("Where the time of one layer's GEMMs goes (forecast, without fused attention)")
    for panel, table in zip(figure.subplots(1, len(tables), squeeze=False)[0], tables, strict=True):
        rows = [row for row in read_rows(table) if row["workload"] != "output head"]
        if not rows:
            raise ValueError(f"{table} has no layers")
        layers = max(int(row["count"]) for row in rows)
        machines: dict[str, list[Row]] = defaultdict(list)
        for row in rows:
            machines[f"{row['timing']} {row['operation']}"].append(row)
        timed = {name: own for name, own in machines.items() if all(r["seconds"] for r in own)}
        ends = [0.0] * len(timed)
        for part in PARTS:
            seconds = [
                sum(float(r[f"{part}_seconds"]) * int(r["batch"]) * int(r["count"]) for r in own)
                for own in timed.values()
            ]
            widths = [1e6 * each / layers for each in seconds]
            panel.barh(list(timed), widths, left=ends, label=LABELS.get(part, part))
            ends = [end + width for end, width in zip(ends, widths, strict=True)]
        panel.invert_yaxis()
        panel.set_xlim(0, 1.05 * max(ends))
        panel.set(title=f"{table.stem}, {rows[0]['m']} tokens", xlabel="Microseconds")
    figure.legend(*panel.get_legend_handles_labels(), loc="outside lower center", ncols=len(PARTS))
    return figure


def draw(arguments: argparse.Namespace) -> Figure:
    if arguments.picture == "forecast":
        return draw_forecast(arguments.tables, arguments.program)
    if arguments.picture == "layer":
        return draw_layer(arguments.tables)
    rows = [row for path in arguments.tables for row in read_rows(path)]
    return (
        draw_error(rows) if arguments.picture == "error" else draw_cycles(rows, arguments.program)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    pictures = parser.add_subparsers(dest="picture", required=True)
    cycles = pictures.add_parser("cycles", help="modelled against measured cycles")
    cycles.add_argument("tables", type=Path, nargs="+", help="in SemiAnalysis's columns")
    forecast = pictures.add_parser("forecast", help="forecast against measured time")
    forecast.add_argument("tables", type=Path, nargs="+", help="such as golden/timing/b200.csv")
    for each in (cycles, forecast):
        each.add_argument("--program", default="tcgen05")
    layer = pictures.add_parser("layer", help="where a layer's time goes")
    layer.add_argument(
        "tables", type=Path, nargs="+", help="results of machines.json, a panel each"
    )
    error = pictures.add_parser("error", help="error against accumulator width")
    error.add_argument("tables", type=Path, nargs="+", help="a sweep's results, or its shards")
    for each in (cycles, forecast, layer, error):
        each.add_argument("--out", type=Path, required=True, help="such as picture.png")
    arguments = parser.parse_args()
    try:
        draw(arguments).savefig(arguments.out, dpi=90)
    except KeyError as missing:
        parser.error(f"a table lacks the column, or has the unknown value, {missing}")
    except (OSError, ValueError, subprocess.CalledProcessError) as cause:
        parser.error(str(cause))


if __name__ == "__main__":
    main()
